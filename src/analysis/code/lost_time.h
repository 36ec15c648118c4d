#pragma once

#include <array>
#include <map>
#include <vector>

#include "analysis/code/gpu_idleness.h"
#include "analysis/code/line_tally.h"

namespace fw {

// The time of the ranks' main threads, by what could be blamed for it.
struct MainThreadTime {
  struct Rank {
    double seconds = 0, samples = 0;
    std::array<double, kCauseNames.size()> by_cause{};
  };

  std::map<VerdictCause, LineTally> by_cause;  // `kNone` is the model's own work.
  LineTally set_up;  // Apart from those: importing installed packages, and frameworks' own preparations.
  std::map<int, Rank> ranks;
  bool ranks_wait_for_each_other = false;

  void add(const StackCount& count, const StackMeaning& meaning, bool has_gpus, double starved);
  // Where a store keeps only the phases.
  void add(const ByPhase& seconds);
  const LineTally& of(VerdictCause cause) const;
  double seconds() const;
  // Without start-up, and the exit, which has no Python frames.
  double seconds_after_start_up() const {
    return seconds() - set_up.seconds - of(VerdictCause::kStartUp).seconds -
           of(VerdictCause::kUnknown).seconds;
  }
};

// The standard error of a share that was found by sampling.
double sampling_error(double share, double samples);

// The largest first. `coverage` is the share of the run that `time` covers, and `straggling` the share that
// the ranks waited for a slow one.
std::vector<LostTime> find_lost_time(const MainThreadTime& time, const GpuIdleness& gpus, double coverage,
                                     double straggling);

}  // namespace fw
