#pragma once

#include <optional>

#include "analysis/assessment.h"
#include "analysis/code/code_assessment.h"
#include "analysis/code/rank_lag.h"
#include "analysis/code/stall_detector.h"

namespace fw {

// Sets the ranks' stacks side by side, one recording at a time.
class RankComparison {
 public:
  void take(const StackProfile& profile, bool is_from_start);
  std::optional<SlowRanks> slow_ranks(const JobAssessment& job, const Thresholds& limits) const;
  // One that lasts to the end of what was read.
  std::optional<StalledRanks> stall(const JobAssessment& job, const Thresholds& limits) const;

 private:
  LagDetector lags_;
  StallDetector stalls_;
};

}  // namespace fw
