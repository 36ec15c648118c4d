#include "query/code/latest_stacks.h"

#include <algorithm>
#include <map>
#include <utility>

namespace fw {
namespace {

// The one that it was in the most, and others that held a thread for most of the interval.
std::vector<LatestStack> stacks_of_rank(const StackProfile& profile, const StackInterval& interval,
                                        const ThreadChoice& one_rank) {
  std::map<std::uint32_t, double> seconds;
  std::map<std::uint32_t, const StackCount*> longest;
  for (const StackCount& count : interval.counts) {
    if (!one_rank.has(count) || profile.stacks[count.stack].empty()) continue;
    seconds[count.stack] += count.seconds;
    const StackCount*& known = longest[count.stack];
    if (!known || count.seconds > known->seconds) known = &count;
  }
  const auto top = std::max_element(seconds.begin(), seconds.end(),
                                    [](const auto& a, const auto& b) { return a.second < b.second; });
  std::vector<LatestStack> found;
  for (const auto& [stack, count] : longest) {
    const bool holds_a_thread =
        count->role != ThreadRole::kMain && seconds[stack] > to_seconds(interval.time.length()) / 2;
    if (stack != top->first && !holds_a_thread) continue;
    LatestStack& latest =
        found.emplace_back(LatestStack{{count->rank}, count->role, count->state, interval.time.end, {}});
    for (const std::uint32_t frame : profile.stacks[stack]) latest.frames.push_back(profile.frames[frame]);
  }
  return found;
}

std::vector<LatestStack> group_equal_stacks(std::map<int, std::vector<LatestStack>> by_rank) {
  constexpr Millis kSameMoment = 2 * kMinute;  // Another node's writes can take a minute to show.
  std::vector<LatestStack> groups;
  for (auto& [rank, stacks] : by_rank) {
    for (LatestStack& stack : stacks) {
      const auto equal = std::find_if(groups.begin(), groups.end(), [&](const LatestStack& group) {
        return std::abs(group.time - stack.time) <= kSameMoment && group.frames == stack.frames;
      });
      if (equal == groups.end()) {
        groups.push_back(std::move(stack));
        continue;
      }
      equal->ranks.push_back(rank);
      equal->time = std::min(equal->time, stack.time);
      if (equal->state != stack.state) equal->state = ThreadState::kUnknown;
    }
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.ranks.size() > b.ranks.size(); });
  return groups;
}

}  // namespace

Result<std::vector<LatestStack>> latest_stacks(Store& store, const Job& job, TimeRange range,
                                               ThreadChoice threads) {
  threads.role = threads.role.value_or(ThreadRole::kMain);
  std::map<int, std::vector<LatestStack>> by_rank;
  const auto read = store.stacks(job, range, [&](const StackProfile& profile) {
    std::map<int, const StackInterval*> last;
    for (const StackInterval& interval : profile.intervals) {
      for (const StackCount& count : interval.counts) {
        if (threads.has(count) && !profile.stacks[count.stack].empty()) last[count.rank] = &interval;
      }
    }
    for (const auto& [rank, interval] : last) {
      std::vector<LatestStack>& known = by_rank[rank];
      if (known.empty() || known[0].time < interval->time.end)
        known = stacks_of_rank(profile, *interval, {{rank}, threads.role});
    }
  });
  return read ? Result(group_equal_stacks(std::move(by_rank))) : read.error();
}

}  // namespace fw
