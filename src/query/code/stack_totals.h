#pragma once

#include <set>
#include <string>

#include "query/code/thread_choice.h"
#include "store/stacks/counted_stacks.h"
#include "store/store.h"

namespace fw {

struct TotalsRequest {
  ThreadChoice threads;
  int slices = 1;  // Of equal length.
  // With more ranks than this, their counts are added up under kAllRanks.
  std::size_t ranks_apart = 0;
  CountedStacks::Room room{.weight = 1'000'000, .counts = 4'000'000};
};

inline constexpr int kAllRanks = -1;

// A job's stacks in a range, added up. An interval that a slice cuts counts in proportion.
struct StackTotals {
  CountedStacks stacks;        // An interval for each slice that has any. Threads' states are not told apart.
  Millis step = 0;             // The longest interval or, of several, slice that was counted.
  std::set<int> ranks;         // Chosen or not.
  std::set<ThreadRole> roles;  // Of the chosen ranks.
};

Result<StackTotals> total_stacks(Store& store, const Job& job, TimeRange range, const TotalsRequest& request);

}  // namespace fw
