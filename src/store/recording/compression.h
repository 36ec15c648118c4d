#pragma once

#include <string>
#include <string_view>

namespace fw {

// One zstd frame. Empty if it cannot be made.
std::string zstd_compress(std::string_view plain);
// `plain` must have the size of the result.
bool zstd_decompress(std::string_view packed, std::string& plain);

}  // namespace fw
