#include "core/base/case_fold.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/base/text.h"

namespace fw {

std::string case_folded(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return lower(text);
  const std::string valid = printable(text);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> folded(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(valid.c_str())), std::free);
  return folded ? std::string(reinterpret_cast<const char*>(folded.get())) : lower(valid);
}

}  // namespace fw
