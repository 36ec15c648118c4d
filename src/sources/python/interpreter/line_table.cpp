#include "sources/python/interpreter/line_table.h"

#include <cstddef>
#include <limits>

namespace fw::cpython {
namespace {

using TableBytes = std::span<const std::uint8_t>;

// Pairs of a step in bytes and the step in lines that follows it.
std::int64_t lines_by_lnotab(TableBytes table, std::uint64_t offset) {
  std::int64_t lines = 0;
  std::uint64_t end = 0;
  for (std::size_t i = 0; i + 1 < table.size(); i += 2) {
    end += table[i];
    if (end > offset) break;
    lines += static_cast<std::int8_t>(table[i + 1]);
  }
  return lines;
}

// Pairs of a length in bytes and the step in lines that comes before it.
std::int64_t lines_by_ranges(TableBytes table, std::uint64_t offset) {
  constexpr std::uint8_t kNoLine = 0x80;
  std::int64_t lines = 0;
  std::uint64_t end = 0;
  for (std::size_t i = 0; i + 1 < table.size() && end <= offset; i += 2) {
    end += table[i];
    if (table[i + 1] != kNoLine) lines += static_cast<std::int8_t>(table[i + 1]);
  }
  return lines;
}

// Six bits a byte, the lowest first, with the sign in the lowest of all.
std::int64_t leading_signed_varint(TableBytes bytes) {
  std::int64_t value = 0;
  for (std::size_t i = 0; i < bytes.size() && i < 6; ++i) {
    value |= std::int64_t{bytes[i] & 63} << (6 * i);
    if ((bytes[i] & 64) == 0) break;
  }
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

// Only an entry's first byte has the top bit set. It holds the entry's form and its length in instructions.
std::int64_t lines_by_locations(TableBytes table, std::uint64_t instruction) {
  constexpr int kSameLine = 10;
  constexpr int kNoColumns = 13;
  constexpr int kLongForm = 14;
  std::int64_t lines = 0;
  std::uint64_t end = 0;
  for (std::size_t i = 0; i < table.size() && end <= instruction; ++i) {
    if ((table[i] & 0x80) == 0) continue;
    end += (table[i] & 7U) + 1;
    const int form = table[i] >> 3 & 15;
    if (form == kNoColumns || form == kLongForm) lines += leading_signed_varint(table.subspan(i + 1));
    if (form > kSameLine && form < kNoColumns) lines += form - kSameLine;
  }
  return lines;
}

}  // namespace

int line_of(const LineTable& table, std::uint32_t instruction) {
  const std::uint64_t offset = std::uint64_t{instruction} * 2;
  const std::int64_t line =
      table.first_line + (table.minor == 9    ? lines_by_lnotab(table.bytes, offset)
                          : table.minor == 10 ? lines_by_ranges(table.bytes, offset)
                                              : lines_by_locations(table.bytes, instruction));
  return line > 0 && line <= std::numeric_limits<int>::max() ? static_cast<int>(line) : 0;
}

}  // namespace fw::cpython
