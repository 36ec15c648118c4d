#pragma once

#include <span>

#include "analysis/thresholds.h"
#include "core/time.h"

namespace fw {

// One sample of how hard a GPU worked.
struct Pulse {
  TimeRange covered;
  double level = 0;
  bool active = false;
};

// The pulses that remain without the start-up before the work first settles and the wind-down
// after it ends. A GPU that hardly worked has neither.
std::span<const Pulse> working_span(std::span<const Pulse> pulses, const Thresholds& limits);

}  // namespace fw
