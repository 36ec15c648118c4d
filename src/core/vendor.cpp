#include "core/vendor.h"

#include "core/text.h"

namespace fw {

std::string Vendor::phrase(std::string_view text) const {
  using vendor::kNvidia;
  if (is_nvidia()) return std::string(text);
  const std::string article = noun == "GPU" || noun == "DCU" ? "a " : "an ";
  std::string words = replace_all(text, " a GPU", " " + article + std::string(noun));
  words = replace_all(words, kNvidia.noun, noun);
  return replace_all(replace_all(words, kNvidia.tool, tool), kNvidia.link, link);
}

const Vendor& vendor_named(std::string_view name) {
  using namespace vendor;
  for (const Vendor* known : {&kAmd, &kHygon, &kAscend, &kCambricon, &kKunlunxin}) {
    if (known->name == name) return *known;
  }
  return kNvidia;
}

}  // namespace fw
