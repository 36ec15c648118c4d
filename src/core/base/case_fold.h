#pragma once

#include <string>
#include <string_view>

namespace fw {

// For searching: the same for texts that differ only in case, in any alphabet, or in how accents are encoded.
std::string case_folded(std::string_view text);

}  // namespace fw
