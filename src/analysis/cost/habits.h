#pragma once

#include "analysis/sizing/sizing.h"

// When a job asks for too much, whether a recording or accounting says what it needed.
namespace fw {

// How far a request must be above the need.
struct RequestMargin {
  double factor = 0, cores = 0, seconds = 0;
};

// A recording is held against the advice, which allows for bursts. Slurm rounds one core up to its two
// threads.
inline RequestMargin margin_over_advice(const Thresholds& limits) {
  return {.factor = limits.waste_factor, .cores = 2, .seconds = to_seconds(30 * kMinute)};
}

// Accounting has only a mean, so there the request must be more than five times the use.
inline constexpr RequestMargin kMarginOverMean{.factor = 5 + 1e-9, .seconds = to_seconds(kHour)};

inline bool has_too_many_cores(const Size& cores, const RequestMargin& margin) {
  return cores.is_wasteful(margin.factor, margin.cores);
}

inline bool has_too_long_a_limit(const Size& seconds, const RequestMargin& margin) {
  return seconds.is_wasteful(margin.factor, margin.seconds);
}

}  // namespace fw
