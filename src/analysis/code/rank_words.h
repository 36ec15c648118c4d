#pragma once

#include <string>
#include <vector>

#include "analysis/code/code_assessment.h"

// What the comparison of the ranks' stacks found, in words. Only the descriptions hold users' text.
namespace fw {

// "rank 1", "ranks 0, 2 and 5 to 63".
std::string describe_ranks(std::vector<int> ranks);

// In order.
std::vector<int> ranks_at_fault(const StalledRanks& stall);

// "No progress for 42s. Ranks 0 and 2 wait in a collective at train.py:31 in main. Rank 1 is blocked at
// train.py:27 in main (time.sleep)."
std::string describe_stall(const StalledRanks& stall);
// Its sentences without the first.
std::string describe_stalled_places(const StalledRanks& stall);
std::string advice_for_stall(const StalledRanks& stall);

// "Rank 1 spent 48% of its time at train.py:27 in main (time.sleep), against 0% in the others, which waited
// for it at train.py:31 in main."
std::string describe_slow_ranks(const SlowRanks& slow);
std::string advice_for_slow_ranks(const SlowRanks& slow);

}  // namespace fw
