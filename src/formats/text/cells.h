#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fw {

// Stands for runs of white space where a delimiter is asked for.
inline constexpr char kBlanks = ' ';

// `line` without terminal colour codes, and with no-break spaces as plain ones. It may point into `buffer`.
std::string_view without_decoration(std::string_view line, std::string& buffer);

// Splits one line into trimmed cells, without their quotes. The cells point into `line`.
void split_cells(std::string_view line, char delimiter, std::vector<std::string_view>& cells);

// A number as people write it, such as "92 %", "1,234.5", "12,5 W" or "0x4".
struct WrittenNumber {
  double value = 0;  // With a lone '.' or ',' taken as the decimal mark.
  std::string_view unit;
  char proven_mark = 0;    // The decimal mark that this spelling proves, if any.
  char doubtful_mark = 0;  // The mark in "1,234" or "1.234", which may group thousands instead.
};
std::optional<WrittenNumber> parse_written_number(std::string_view cell);

// "N/A", "-", "[Not Supported]" and the other ways to write "no value".
bool is_missing_cell(std::string_view cell);

}  // namespace fw
