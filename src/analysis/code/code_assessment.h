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

// How a rank spent a stall.
enum class Standstill : std::uint8_t {
  kWaiting,      // For other ranks, or for its GPU.
  kBlocked,      // In a sleep, on a lock or on a file.
  kSpinning,     // In a small loop.
  kWorkerStuck,  // Waiting for its loader. The site is that of the worker that does not move.
  kNoBatch,      // The same, with no worker to blame.
  kGone          // The site is where it was last seen.
};

// Where some ranks' main threads were.
struct RanksAt {
  std::vector<int> ranks;
  std::optional<CodeSite> site;
  std::string calling;
  Phase phase = Phase::kOther;
  Activity activity = Activity::kUnknown;
  Standstill standstill = Standstill::kWaiting;  // Only in a stall.
};

// The others waited for these ranks, again and again.
struct SlowRanks {
  RanksAt slow;  // All of them, at the line that took the slowest longer than the others.
  RanksAt waiting;
  double share = 0;  // Of the run: what it would have saved, had they been as quick as the rest.
  double own_share = 0,
         usual_share = 0;  // Of the time after start-up, at that line: the slowest's, the rest's.
  std::vector<RanksAt> at_other_lines;  // Those among `slow` that lost their time somewhere else.
};

// No rank moved during `time`.
struct StalledRanks {
  TimeRange time;
  std::vector<RanksAt> waiting, elsewhere;  // The largest group first. Either may be empty.
  bool is_over = false;                     // They went on. A report holds no such stall.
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
