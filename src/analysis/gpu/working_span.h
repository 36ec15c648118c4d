#pragma once

#include <span>

#include "analysis/rules/thresholds.h"
#include "core/base/time.h"

namespace fw {

// One sample of how hard a GPU worked.
struct ActivitySample {
  TimeRange covered;
  double level = 0;
  bool active = false;
  bool at_power_limit = false;
};

// Whether a range begins where the work was started, and ends where it was over. Idleness at any other edge
// is a stall like one in the middle.
struct TrueEnds {
  bool start = true, end = true;
};

// The samples that remain without the start-up before the work first settles and the wind-down
// after it ends. A GPU that hardly worked has neither.
std::span<const ActivitySample> working_span(std::span<const ActivitySample> activity_samples, TrueEnds ends,
                                             const Thresholds& limits);

}  // namespace fw
