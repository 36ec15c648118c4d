#pragma once

#include <optional>
#include <string>

#include "core/time.h"

namespace fw {

// What a user can say about a log that the log does not say itself.
struct LogOptions {
  // Every column's name in order ("timestamp,-,power.draw"), or pairs ("load=gpu_utilization[%]").
  std::string columns;
  std::optional<Millis> interval;
  std::optional<Millis> start;
  std::optional<bool> day_first;
  char decimal_mark = 0;
};

}  // namespace fw
