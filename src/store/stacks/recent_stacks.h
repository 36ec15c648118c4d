#pragma once

#include <string>

#include "store/stacks/counted_stacks.h"

namespace fw {

// The last ten minutes of stacks, in bounded memory. Where they are many, all but the latest are merged.
class RecentStacks {
 public:
  void add(const StackProfile& profile);
  // It has no intervals if none meets `range`.
  StackProfile within(TimeRange range) const;

 private:
  CountedStacks stacks_;
  std::string node_;
};

}  // namespace fw
