#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/time.h"

namespace fw {

// Console lines are searched for their keys: launchers put prefixes before them, and forks add fields.

// The number that `text` starts with, such as "6,785", "1.33E+01" or "nan". It is taken off `text`.
std::optional<double> take_number(std::string_view& text);
// The number after `key`, and after any spaces, quotes, ':' or '='.
std::optional<double> number_after(std::string_view line, std::string_view key);
// The same, unless it is NaN or infinite.
std::optional<double> finite_after(std::string_view line, std::string_view key, double scale = 1);

// Finds a logger's "2026-03-11 15:13:16,250" near the start of a line.
class LineClock {
 public:
  std::optional<Millis> time_of(std::string_view line);

 private:
  // Converting local time is slow, so it is done once for each minute.
  std::string minute_;
  std::optional<Millis> minute_time_;
};

}  // namespace fw
