#pragma once

#include <optional>

#include "core/metrics/series.h"

namespace fw {

// What a loop's own timer leaves out of the time between its lines, again and again.
struct StepGaps {
  double share = 0;        // Of the time.
  double own_seconds = 0;  // The mean of a step, by that timer.
};

// Empty where the timer covers the whole step: then it shows no gap.
std::optional<StepGaps> gaps_between_steps(const Subject& steps, TimeRange range);

}  // namespace fw
