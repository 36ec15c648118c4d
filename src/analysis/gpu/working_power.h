#pragma once

#include "analysis/gpu/working_span.h"
#include "core/metrics/series.h"

namespace fw {

// What power alone shows of a GPU that has no reading of its activity.
struct WorkByPower {
  TimeRange range;             // Without start-up and wind-down.
  bool mostly_worked = false;  // In that range it drew more than any GPU does at rest.
};

WorkByPower work_by_power(const Subject& gpu, TimeRange range, TrueEnds ends, const Thresholds& limits);

}  // namespace fw
