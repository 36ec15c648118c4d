#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/code/stack_meaning.h"

// A job's stacks boiled down.
namespace fw {

// A line, with the time of one role's threads there in one phase.
struct HotLine {
  CodeSite site;
  Phase phase = Phase::kOther;
  ThreadRole role = ThreadRole::kMain;
  double share = 0;  // Of the time of that role's threads.
  std::vector<int> ranks;
  std::string calling;
};

// Where some ranks' main threads were.
struct RanksAt {
  std::vector<int> ranks;
  std::optional<CodeSite> site;
  std::string calling;
  Phase phase = Phase::kOther;
  Activity activity = Activity::kUnknown;
};

// The others waited for these ranks, again and again.
struct SlowRanks {
  RanksAt slow;  // At the line that took them longer than the others.
  RanksAt waiting;
  double share = 0;  // Of the run: what it would have saved, had they been as quick as the rest.
};

// No rank has moved since `time.start`.
struct StalledRanks {
  TimeRange time;
  std::vector<RanksAt> waiting, elsewhere;
};

struct PhasesAt {
  TimeRange time;
  ByPhase seconds;  // Of all ranks.
};

struct CodeAssessment {
  std::int64_t samples = 0;
  double coverage = 0;      // The share of the ranks' wall time that was sampled.
  std::string unavailable;  // Why there are no samples.
  ByPhase shares;           // Of the ranks' sampled wall time.
  std::vector<PhasesAt> timeline;
  std::vector<HotLine> lines;      // The hottest first.
  std::vector<RanksAt> last_seen;  // One for each rank, in its last interval.
  std::optional<SlowRanks> slow_ranks;
  std::optional<StalledRanks> stall;
};

}  // namespace fw
