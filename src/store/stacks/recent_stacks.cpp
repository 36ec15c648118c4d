#include "store/stacks/recent_stacks.h"

#include <utility>

#include "core/limits/recording.h"

namespace fw {

void RecentStacks::add(const StackProfile& profile) {
  constexpr Millis kMemory = 10 * kMinute, kFine = 90 * kSecond, kOlderLength = 30 * kSecond;
  constexpr CountedStacks::Room kRoom{.weight = limit::kStoredStacks.most, .counts = 32'768};
  node_ = profile.node;
  stacks_.add(profile);
  if (stacks_.intervals().empty()) return;
  const Millis now = stacks_.intervals().back().time.end;
  stacks_.forget_before(now - kMemory);
  if (stacks_.counts() <= kRoom.counts && stacks_.tree().weight() <= kRoom.weight) return;
  if (stacks_.counts() > kRoom.counts) stacks_.coarsen(kOlderLength, now - kFine);
  // With room to spare, or each tick would do this again.
  stacks_.fit({kRoom.weight * 3 / 4, kRoom.counts * 7 / 8});
}

StackProfile RecentStacks::within(TimeRange range) const {
  CountedStacks wanted;
  StackCopier copier(stacks_.tree(), wanted.tree());
  for (const auto& interval : stacks_.intervals()) {
    if (interval.time.meets(range)) wanted.add(interval, copier);
  }
  return std::move(wanted).into_profile(node_);
}

}  // namespace fw
