#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/code/code_assessment.h"

namespace fw {

// What the comparison of ranks reads from a stack, beside its meaning.
struct StackTraits {
  std::uint64_t place = 0;   // The same for the same frames, in any recording.
  bool is_pipeline = false;  // In a pipeline's schedule, or passing a tensor to one other rank.
  bool is_barrier = false, is_data_loader = false, is_data_worker = false;
  bool is_joining = false;    // Waiting for the other ranks to start.
  bool is_preparing = false;  // In a function of the user's that is named for preparing data.
  bool is_serving = false;    // Waiting for a child process, a debugger's prompt or an event loop.
};

// Some samples of one stack.
struct Sighting {
  StackCount count;
  const StackMeaning* meaning = nullptr;
  const StackTraits* traits = nullptr;

  bool is_running() const {
    return count.state == ThreadState::kInterpreting || count.state == ThreadState::kNative;
  }
  // It did not get a core once in the whole interval.
  bool is_dormant() const { return !is_running() && !count.has_run; }
  // For other ranks, or for a GPU, which may in turn wait for them.
  bool is_waiting() const;
  // Without ranks.
  RanksAt where() const;
};

struct RankInterval {
  int rank = 0;
  TimeRange time;
  std::vector<Sighting> main, helpers;
};

// Visits each rank whose main thread was sampled, interval by interval.
void visit_rank_intervals(const StackProfile& profile, bool is_from_start,
                          const std::function<void(const RankInterval&)>& visit);

// Others may wait for a rank as long as it takes over these.
constexpr bool is_done_by_one_rank(Phase phase) {
  return phase == Phase::kCheckpoint || phase == Phase::kEvaluation || phase == Phase::kCompilation;
}

}  // namespace fw
