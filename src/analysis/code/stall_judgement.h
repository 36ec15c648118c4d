#pragma once

#include <optional>
#include <vector>

#include "analysis/code/stall_stays.h"
#include "analysis/rules/thresholds.h"

namespace fw {

struct RankInStay {
  int rank = 0;
  const Stay* stay = nullptr;
  const RankStays* history = nullptr;
};

// Whether it is a stall that each of `ranks` was in its stay throughout `time`. `has_failed`: the job has
// ended, and not well.
std::optional<StalledRanks> judge_standstill(const std::vector<RankInStay>& ranks, TimeRange time,
                                             bool has_failed, const Thresholds& limits);

}  // namespace fw
