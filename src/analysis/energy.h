#pragma once

#include <optional>

#include "core/series.h"

namespace fw {

struct Energy {
  double joules = 0;
  bool is_estimate = false;  // Mostly from power samples, rather than from the device's counter.
};

// The counter's steps where they are sound, and power over time where it restarted, froze or is missing.
std::optional<Energy> energy_over(PointSpan counter, PointSpan power, TimeRange range);

}  // namespace fw
