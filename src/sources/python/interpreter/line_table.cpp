#include "sources/python/interpreter/line_table.h"

#include <algorithm>
#include <cstddef>
#include <limits>

namespace fw::cpython {
namespace {

using TableBytes = std::span<const std::uint8_t>;

// Each walk gives `visit` the unit at which a run of instructions ends and its line, counted from the first,
// for as long as that returns true. It returns the line that it came to.

// Pairs of a step in bytes and the step in lines that follows it.
std::int64_t walk_lnotab(TableBytes table, const auto& visit) {
  std::int64_t lines = 0;
  std::uint64_t end = 0;
  for (std::size_t i = 0; i + 1 < table.size(); i += 2) {
    end += table[i];
    if (!visit((end + 1) / 2, lines)) break;
    lines += static_cast<std::int8_t>(table[i + 1]);
  }
  return lines;
}

// Pairs of a length in bytes and the step in lines that comes before it.
std::int64_t walk_ranges(TableBytes table, const auto& visit) {
  constexpr std::uint8_t kNoLine = 0x80;
  std::int64_t lines = 0;
  std::uint64_t end = 0;
  for (std::size_t i = 0; i + 1 < table.size(); i += 2) {
    end += table[i];
    if (table[i + 1] != kNoLine) lines += static_cast<std::int8_t>(table[i + 1]);
    if (!visit((end + 1) / 2, lines)) break;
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
std::int64_t walk_locations(TableBytes table, const auto& visit) {
  constexpr int kSameLine = 10;
  constexpr int kNoColumns = 13;
  constexpr int kLongForm = 14;
  std::int64_t lines = 0;
  std::uint64_t end = 0;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if ((table[i] & 0x80) == 0) continue;
    end += (table[i] & 7U) + 1;
    const int form = table[i] >> 3 & 15;
    if (form == kNoColumns || form == kLongForm) lines += leading_signed_varint(table.subspan(i + 1));
    if (form > kSameLine && form < kNoColumns) lines += form - kSameLine;
    if (!visit(end, lines)) break;
  }
  return lines;
}

std::int64_t walk(const LineTable& table, const auto& visit) {
  return table.minor == 9    ? walk_lnotab(table.bytes, visit)
         : table.minor == 10 ? walk_ranges(table.bytes, visit)
                             : walk_locations(table.bytes, visit);
}

int line_number(const LineTable& table, std::int64_t lines) {
  const std::int64_t line = table.first_line + lines;
  return line > 0 && line <= std::numeric_limits<int>::max() ? static_cast<int>(line) : 0;
}

}  // namespace

int line_of(const LineTable& table, std::uint32_t instruction) {
  return line_number(
      table, walk(table, [&](std::uint64_t end, std::int64_t /*lines*/) { return end <= instruction; }));
}

std::vector<int> lines_of(const LineTable& table, std::size_t units) {
  std::vector<int> numbers;
  const std::int64_t last = walk(table, [&](std::uint64_t end, std::int64_t lines) {
    numbers.resize(std::min(end, units), line_number(table, lines));
    return end < units;
  });
  numbers.resize(units, line_number(table, last));
  return numbers;
}

}  // namespace fw::cpython
