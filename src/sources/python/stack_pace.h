#pragma once

#include <cstddef>
#include <optional>

#include "core/base/time.h"

namespace fw {

// How long to wait between rounds of sampling, so that they keep to a share of one core.
class StackPace {
 public:
  struct Job {
    std::size_t processes = 0;
    std::optional<Millis> first_python;  // Empty while it has no Python process.
    double allowance = 1;                // Times the usual budget.
    double sharers = 1;                  // Jobs that have that budget between them.
    double share_of_rest = 0;            // What the recorder's other threads have lately taken of a core.
  };

  explicit StackPace(Millis now) : start_(now), last_(now) {}

  // The mean wait after a round that took `cost` seconds of CPU, its waking included.
  double after_round(const Job& job, double cost, Millis now);

 private:
  Millis start_, last_;
  double balance_ = 0.01;  // Seconds of CPU. Finding an interpreter and its first frames costs most.
  double mean_cost_ = 0;
};

}  // namespace fw
