#pragma once

#include "store/prometheus/foreign.h"

namespace fw {

// The series of one group of stays. With a `step`, gauges are means over it and have their extremes as
// companions.
std::vector<Series> read_group(Engine& engine, const StayGroup& group, const SeriesSelector& selector,
                               Millis step, double expected_samples);

}  // namespace fw
