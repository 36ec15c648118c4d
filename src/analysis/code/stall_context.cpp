#include "analysis/code/stall_context.h"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace fw {

void TrainingStacks::learn(const StackProfile& profile, const RankInterval& interval) {
  constexpr std::size_t kStacksKept = 32, kForEachCallee = 4;
  for (const Sighting& one : interval.main) {
    const StackMeaning& meaning = *one.meaning;
    const bool is_training = meaning.is_in_backward || (meaning.is_in_model && meaning.phase == Phase::kStep);
    if (!is_training || !meaning.site || kept_.stacks.size() >= kStacksKept) continue;
    std::set<CodeSite>& sites = sites_by_callee_[meaning.calling];
    if (sites.size() >= kForEachCallee || !sites.insert(*meaning.site).second) continue;
    std::vector<std::uint32_t>& stack = kept_.stacks.emplace_back();
    for (const std::uint32_t index : profile.stacks[one.count.stack]) {
      const auto [frame, is_new] =
          frames_.try_emplace(profile.frames[index], static_cast<std::uint32_t>(kept_.frames.size()));
      if (is_new) kept_.frames.push_back(frame->first);
      stack.push_back(frame->second);
    }
  }
}

StackProfile TrainingStacks::added_to(StackProfile profile) const {
  const auto first_frame = static_cast<std::uint32_t>(profile.frames.size());
  profile.frames.insert(profile.frames.end(), kept_.frames.begin(), kept_.frames.end());
  StackInterval before{.time = {-kForever, -kForever}};
  for (std::vector<std::uint32_t> stack : kept_.stacks) {
    for (std::uint32_t& frame : stack) frame += first_frame;
    before.counts.push_back(
        {.state = ThreadState::kNative, .stack = static_cast<std::uint32_t>(profile.stacks.size())});
    profile.stacks.push_back(std::move(stack));
  }
  profile.intervals.insert(profile.intervals.begin(), std::move(before));
  return profile;
}

bool may_stand_still(const StackProfile& profile) {
  constexpr int kFewPlaces = 6;
  if (profile.intervals.empty()) return false;
  std::map<int, int> places;
  for (const StackCount& count : profile.intervals.back().counts)
    places[count.rank] += count.role == ThreadRole::kMain;
  return std::ranges::all_of(places, [](const auto& rank) { return rank.second <= kFewPlaces; });
}

}  // namespace fw
