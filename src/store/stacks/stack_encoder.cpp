#include "store/stacks/stack_encoder.h"

#include <utility>

#include "core/limits/recording.h"

namespace fw {

void StackEncoder::begin_table() {
  stacks_ = {};
  written_ = {};
  ++table_;
  ticks_ = 0;
}

StackEncoder::Frames StackEncoder::encode(const StackProfile& profile, Losses& losses) {
  constexpr int kTicksInTable = 1000;
  constexpr CountedStacks::Room kRoom{.weight = limit::kStoredStacks.most, .counts = 100'000};
  if (++ticks_ > kTicksInTable) begin_table();
  stacks_.add(profile);
  if (stacks_.tree().weight() > kRoom.weight || stacks_.counts() > kRoom.counts) {
    begin_table();
    stacks_.add(profile);
    limit::kStoredStacks.count(losses, stacks_.fit(kRoom));
  }
  Frames frames;
  if (const TreeExtent now = TreeExtent::of(stacks_.tree()); now != written_)
    append_stack_names(frames.names, table_, stacks_.tree(), std::exchange(written_, now));
  for (const auto& interval : stacks_.intervals()) append_stack_counts(frames.counts, table_, interval);
  stacks_.forget_before(kForever);
  return frames;
}

}  // namespace fw
