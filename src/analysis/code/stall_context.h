#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "analysis/code/rank_intervals.h"

namespace fw {

// A stack's meaning depends on the others that were seen: a forward pass is an evaluation by where it stands
// beside the backward pass. A tick in which a rank stands still has no others, so this keeps a few of the
// training's.
class TrainingStacks {
 public:
  void learn(const StackProfile& profile, const RankInterval& interval);
  // `profile` with those stacks, in a first interval that takes no time.
  StackProfile added_to(StackProfile profile) const;

 private:
  StackProfile kept_;
  std::map<CodeFrame, std::uint32_t> frames_;
  std::map<std::string, std::set<CodeSite>> sites_by_callee_;
};

// Whether each rank's main thread was in only a few places.
bool may_stand_still(const StackProfile& profile);

}  // namespace fw
