#pragma once

#include <optional>

#include "analysis/assessment.h"
#include "analysis/code/code_assessment.h"

namespace fw {

// Sets the ranks' stacks side by side, one recording at a time.
class RankComparison {
 public:
  void take(const StackProfile& /*profile*/, bool /*is_from_start*/) {}
  std::optional<SlowRanks> slow_ranks(const JobAssessment& /*job*/, const Thresholds& /*limits*/) const {
    return {};
  }
  std::optional<StalledRanks> stall(const JobAssessment& /*job*/, const Thresholds& /*limits*/) const {
    return {};
  }
};

}  // namespace fw
