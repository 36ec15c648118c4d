#pragma once

#include <string>
#include <vector>

#include "core/series.h"

namespace fw {

// A metric as it is shown: a gauge as stored, a counter as a total that never falls, a derived
// metric worked out. Empty where its inputs are missing, and for the state timeline.
Points shown_points(const Subject& subject, const Metric& metric);

// The stored keys that shown_points reads.
std::vector<std::string> input_keys(const Metric& metric);

// Growth per second. There is none across a restart or a gap.
Points rate_of(PointSpan counter);

}  // namespace fw
