#include "core/code/code_site.h"

#include <fmt/core.h>

#include <string_view>

namespace fw {

std::string describe_site(const CodeSite& site) {
  std::string_view file = site.file;
  if (const auto last = file.rfind('/'); last != std::string_view::npos && last > 0)
    file.remove_prefix(file.rfind('/', last - 1) + 1);
  return fmt::format("{}{} in {}", file, site.line > 0 ? fmt::format(":{}", site.line) : "", site.function);
}

}  // namespace fw
