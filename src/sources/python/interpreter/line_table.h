#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fw::cpython {

struct LineTable {
  int minor = 0;  // 3.9, 3.10 and 3.11 each brought a format.
  int first_line = 0;
  std::span<const std::uint8_t> bytes;
};

// `instruction` counts the bytecode's two-byte units. One that has no line, such as the jump that closes a
// loop, gets that of the one before it. 0 if the table is damaged.
int line_of(const LineTable& table, std::uint32_t instruction);
// The same, for each of the first units.
std::vector<int> lines_of(const LineTable& table, std::size_t units);

}  // namespace fw::cpython
