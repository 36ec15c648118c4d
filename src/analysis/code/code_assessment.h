#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/verdict/cause.h"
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

// "train.py:88 in main (time.sleep)".
std::string describe_line(const HotLine& line);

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

// Time in which the model made no progress, and would have but for this cause.
struct LostTime {
  VerdictCause cause = VerdictCause::kUnknown;
  double share = 0;       // Of the whole run.
  double weight = 0;      // The same, of the run without the start-up that any job has.
  double most_share = 0;  // What `share` may be at most, given how many samples it rests on.
  double spent = 0;  // Of the whole run: the main threads' time there, of which a GPU may have hidden some.
  std::optional<HotLine> line;       // Its share is of this cause's time.
  double blocked = 0, in_files = 0;  // Shares of this cause's time.
  std::vector<int> ranks;            // Where the others only waited for these.
  bool is_launching = false;         // No one line is slow: the GPUs outran the calls of the model.
};

// The processes or threads that prepare a rank's batches. Counts are for one rank.
struct LoaderWorkers {
  double count = 0;              // The most at a time.
  double busy = 0;               // On average while the loop ran.
  double blocked = 0;            // The share of their busy time in which they slept or waited for a file.
  double needed = 0;             // To keep up, if they do not hold each other up.
  bool were_waited_for = false;  // Otherwise the main thread did the work itself.
  std::optional<HotLine> line;   // Its share is of their busy time.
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
  std::vector<LostTime> lost;      // The largest first.
  LoaderWorkers loader;
  bool runs_model = false;  // The stacks show steps or evaluation, so the rest can be told from the work.
  bool trains = false;
  double productive_share = 0;  // Of the run: the model's own work, and what that hid.
  double data_wait = 0;         // Of the time after start-up.
  std::optional<HotLine> busiest_step;
  std::optional<SlowRanks> slow_ranks;
  double most_straggling = 0;                // Of the run: what waiting for them may have taken at most.
  std::optional<HotLine> slow_ranks_loader;  // Where their workers were, if it is those that they waited for.
  std::optional<StalledRanks> stall;

  // A little Python before another program says nothing of the job, and neither do a few samples.
  bool speaks_for_job() const { return coverage >= 0.25 && (samples == 0 || samples >= 40); }
};

}  // namespace fw
