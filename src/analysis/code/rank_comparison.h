#pragma once

#include "analysis/code/code_assessment.h"

namespace fw {

// Sets the ranks' stacks side by side, one recording at a time.
class RankComparison {
 public:
  void take(const StackProfile& /*profile*/, bool /*is_from_start*/) {}
  std::optional<SlowRanks> slow_ranks() const { return {}; }
  std::optional<StalledRanks> stall() const { return {}; }
};

}  // namespace fw
