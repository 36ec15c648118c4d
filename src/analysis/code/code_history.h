#pragma once

#include "analysis/code/code_assessment.h"
#include "analysis/code/rank_comparison.h"

namespace fw {

// Gathers a job's stacks, one recording at a time.
class CodeHistory {
 public:
  void take(const StackProfile& profile, bool is_from_start) { ranks_.take(profile, is_from_start); }
  CodeAssessment finish() const { return {.slow_ranks = ranks_.slow_ranks(), .stall = ranks_.stall()}; }

 private:
  RankComparison ranks_;
};

}  // namespace fw
