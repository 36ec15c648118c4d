#pragma once

#include <vector>

#include "core/base/time.h"

namespace fw {

// The first local midnight after `time`.
Millis next_midnight(Millis time);

// The period cut into hours, days or weeks of the local calendar, as its length suggests. The first and the
// last may be parts. With a `step`, it is cut into that from its start.
std::vector<TimeRange> trend_bars(TimeRange period, Millis step);

}  // namespace fw
