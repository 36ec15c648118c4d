#pragma once

#include "analysis/gpu/working_span.h"
#include "core/metrics/series.h"

namespace fw {

// In watts. The largest GPUs rest at about 240.
inline constexpr double kBeyondIdlePower = 300;

// For a GPU with no reading of its activity: `range` without the start-up and wind-down that its power shows.
TimeRange working_range_by_power(const Subject& gpu, TimeRange range, TrueEnds ends,
                                 const Thresholds& limits);

}  // namespace fw
