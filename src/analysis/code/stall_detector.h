#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/code/stall_context.h"
#include "analysis/code/stall_stays.h"
#include "analysis/rules/thresholds.h"
#include "core/job/job.h"

namespace fw {

// Finds the times at which no rank moved. It takes a job's stacks whole, or bit by bit while it runs, and its
// memory does not grow with time.
class StallDetector {
 public:
  // The next part of a job that is read bit by bit.
  void take(const StackProfile& profile);
  void take(const std::string& node, const RankInterval& interval);

  // In order. Only the last may not be over. `until` is the end of what was read.
  std::vector<StalledRanks> stalls(const Job& job, Millis until, const Thresholds& limits) const;

  // How long every rank that is still seen has stayed where it is, be that a hang or not.
  Millis time_standing_still() const;
  std::optional<Millis> last_seen() const;

 private:
  struct Rank {
    RankStays stays;
    std::string node;
  };

  bool is_gone(const Rank& rank, const Job& job, Millis latest) const;

  TrainingStacks training_;
  std::map<int, Rank> ranks_;
  std::map<std::string, Millis> last_seen_by_node_;
};

}  // namespace fw
