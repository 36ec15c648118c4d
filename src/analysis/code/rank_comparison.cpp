#include "analysis/code/rank_comparison.h"

#include <utility>
#include <vector>

#include "analysis/training/job_model.h"

namespace fw {

void RankComparison::take(const StackProfile& profile, bool is_from_start) {
  visit_rank_intervals(profile, is_from_start, [&](const RankInterval& interval) {
    lags_.take(interval);
    stalls_.take(profile.node, interval);
  });
}

std::optional<SlowRanks> RankComparison::slow_ranks(const JobAssessment& job,
                                                    const Thresholds& limits) const {
  // A server's replicas wait for nobody.
  if (job.job.kind == job_kind::kServing) return std::nullopt;
  return lags_.slow_ranks(job_model(job).pipeline_stages, limits);
}

std::optional<StalledRanks> RankComparison::stall(const JobAssessment& job, const Thresholds& limits) const {
  std::vector<StalledRanks> stalls = stalls_.stalls(job.job, job.lived.end, limits);
  if (stalls.empty() || stalls.back().is_over) return std::nullopt;
  return std::move(stalls.back());
}

}  // namespace fw
