#pragma once

#include "analysis/code/code_assessment.h"
#include "analysis/code/rank_comparison.h"

namespace fw {

// Gathers a job's stacks, one recording at a time.
class CodeHistory {
 public:
  void take(const StackProfile& profile, bool is_from_start) { ranks_.take(profile, is_from_start); }
  CodeAssessment finish(const JobAssessment& job, const Thresholds& limits) const {
    return {.slow_ranks = ranks_.slow_ranks(job, limits), .stall = ranks_.stall(job, limits)};
  }

 private:
  RankComparison ranks_;
};

}  // namespace fw
