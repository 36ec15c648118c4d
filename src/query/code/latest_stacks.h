#pragma once

#include <string>
#include <vector>

#include "query/code/thread_choice.h"
#include "store/store.h"

namespace fw {

// Where some ranks' threads were when they were last sampled.
struct LatestStack {
  std::vector<int> ranks;
  ThreadRole role = ThreadRole::kMain;
  ThreadState state = ThreadState::kUnknown;
  Millis time = 0;
  std::vector<CodeFrame> frames;  // Outermost first.
};

// Of the main threads, unless a role is chosen. Ranks with equal stacks are grouped, the most first.
Result<std::vector<LatestStack>> latest_stacks(Store& store, const Job& job, TimeRange range,
                                               ThreadChoice threads);

}  // namespace fw
