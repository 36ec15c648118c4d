#pragma once

#include <cstdint>
#include <string>

#include "core/job/event.h"
#include "store/stacks/stack_frames.h"

namespace fw {

// Turns ticks' stacks into frames. A stack is named once in a table, and the table is begun anew now and
// then, which bounds its memory and what damage can cost.
class StackEncoder {
 public:
  struct Frames {
    std::string names, counts;
  };

  Frames encode(const StackProfile& profile, Losses& losses);
  // For when the frames so far are no longer in the file.
  void begin_table();

 private:
  CountedStacks stacks_;
  TreeExtent written_;
  std::uint64_t table_ = 0;
  int ticks_ = 0;
};

}  // namespace fw
