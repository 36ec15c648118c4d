#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "analysis/code/loader_history.h"
#include "analysis/code/rank_comparison.h"

namespace fw {

// Gathers a job's stacks, one recording at a time. The job's GPUs, workers and workload must be complete.
class CodeHistory {
 public:
  explicit CodeHistory(const JobAssessment& job);

  // An interval that reaches past the job's range counts in part.
  void take(const StackProfile& profile, bool is_from_start);
  // Where a store keeps the phases as series, and no stacks.
  void take_phase_series();
  CodeAssessment finish(const Thresholds& limits) const;

 private:
  struct LastSeen {
    Millis time = 0;
    double seconds = 0;
    RanksAt at;
  };

  void add(const std::string& node, const StackInterval& whole, const StackCount& all,
           const StackMeaning& meaning);
  void add_to_timeline(TimeRange time, Phase phase, double seconds);
  std::vector<HotLine> hot_lines() const;
  double coverage() const;

  const JobAssessment& job_;
  GpuIdleness gpus_;
  TimeRange starved_in_;  // The interval that `starved_share_` is of.
  double starved_share_ = 0;
  RankComparison ranks_;
  MainThreadTime main_;
  LoaderHistory loader_;
  ByPhase seconds_;
  std::map<std::pair<ThreadRole, Phase>, LineTally> lines_;
  std::map<int, LastSeen> last_seen_;
  Millis timeline_step_;
  std::map<Millis, ByPhase> timeline_;  // By the number of the step.
  std::int64_t samples_ = 0;
  bool runs_model_ = false, trains_ = false;
};

// Gives the job's training the figures that the job did not tell.
void add_figures_from_stacks(JobAssessment& job);

}  // namespace fw
