#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace fw {

// For the tables that vendor tools draw with '|', '+' and '-'.

// The trimmed cells of "| a | b |". None for any other line, or for one that is cut short.
std::vector<std::string_view> box_cells(std::string_view line);

// The number that `text` starts with, as in "53C" or "100%".
std::optional<double> leading_figure(std::string_view text);

// The last pair in a cell, such as "106 W/ 250 W" or "N/A / 75W".
struct UsedOfTotal {
  std::optional<double> used, total;
};
UsedOfTotal last_pair(std::string_view cell);

}  // namespace fw
