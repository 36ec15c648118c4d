#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace fw {

struct ByteRange {
  std::uint64_t offset = 0, size = 0;
};

// Writes a file's first `length` bytes to `target`, but for `holes`, which are in order.
bool copy_except(const std::string& path, std::uint64_t length, std::span<const ByteRange> holes, int target);

}  // namespace fw
