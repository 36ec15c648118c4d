#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/code/stack_profile.h"

// Simulated stacks of a PyTorch job's ranks.
namespace fw::test {

// Where a thread spends some of its time.
struct Doing {
  std::vector<CodeFrame> frames;
  ThreadState state = ThreadState::kNative;
  double weight = 1;
  bool has_run = true;
  ThreadRole role = ThreadRole::kMain;

  Doing operator*(double times) const { return {frames, state, weight * times, has_run, role}; }
  Doing dormant() const { return {frames, ThreadState::kSleeping, weight, false, role}; }
  Doing spinning() const { return {frames, ThreadState::kNative, weight, true, role}; }
  // Called by a function of this name.
  Doing within(const char* function) const;
};

// Each at a line of its own in train.py: 20, 21, 21, 22, 23, 24, 27, 28, 19 and 30.
namespace doing {
Doing forward();
Doing backward();
Doing gradients_wait();
Doing all_reduce();
Doing barrier();
Doing item();
Doing sleep();
Doing python(int line = 28);
Doing loader_wait();
Doing save();
Doing send();
// At line 8, and idle.
Doing worker_sleep();
Doing worker_idle();
}  // namespace doing

using Doings = std::vector<Doing>;

struct MadeRanks {
  // A main thread's are drawn by their weights. Each other is a thread that is there throughout.
  std::function<Doings(int rank, int second)> at;
  int ranks = 2, seconds = 120, tick = 1, samples_per_tick = 10;
  std::uint32_t seed = 1;

  StackProfile profile() const { return part(0, ranks, 0, seconds); }
  // Each end is left out.
  StackProfile part(int first_rank, int end_rank, int first_second, int end_second) const;
};

// A sound step with gloo.
inline Doings sound_step() { return {doing::forward() * 3, doing::backward() * 6, doing::gradients_wait()}; }

}  // namespace fw::test
