#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/stacks/stack_tree.h"

namespace fw {

// A StackProfile in a form that can be added to and made smaller. Nothing but `forget_before` changes the
// totals of a rank, role and state.
class CountedStacks {
 public:
  static constexpr double kUnitsInSecond = 10'000;
  // The file of the frame that stands for the inner frames of folded stacks.
  static constexpr const char* kFolded = "<folded>";

  struct Count {
    int rank = 0;
    ThreadRole role = ThreadRole::kMain;
    ThreadState state = ThreadState::kUnknown;
    bool has_run = false;
    StackTree::Id stack = StackTree::kRoot;
    std::uint32_t samples = 0;
    std::uint64_t time = 0;  // In whole units, so that sums are exact.
  };
  struct Interval {
    TimeRange time;
    std::vector<Count> counts;  // By rank, role, stack and state, each once.
  };
  struct Room {
    std::size_t weight, counts;
  };

  StackTree& tree() { return tree_; }
  const StackTree& tree() const { return tree_; }
  const std::vector<Interval>& intervals() const { return intervals_; }
  std::size_t counts() const { return counts_; }

  void add(const StackProfile& profile) { add(profile, profile.intervals); }
  // Other intervals, which refer to its tables.
  void add(const StackProfile& profile, const std::vector<StackInterval>& intervals);
  // `copier` leads to this tree. An interval that overlaps another is cut short, or counted in it.
  void add(Interval interval, StackCopier& copier);
  void forget_before(Millis time);
  // Merges neighbours that end by `until` into intervals of up to `length`.
  void coarsen(Millis length, Millis until = kForever);
  // Folds rare stacks, and then merges intervals, as far as it must. Returns the samples that were folded.
  std::int64_t fit(Room room);
  // The same, and keeps the intervals.
  std::int64_t fold_to_fit(Room room);

  StackProfile into_profile(std::string node) &&;

 private:
  void insert(Interval interval);
  std::int64_t fold(std::size_t kept_nodes);
  std::size_t profile_weight() const;

  StackTree tree_;
  std::vector<Interval> intervals_;
  std::size_t counts_ = 0;
};

}  // namespace fw
