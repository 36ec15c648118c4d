#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/recording/frame.h"
#include "store/stacks/counted_stacks.h"

// The frames of docs/storage.md that hold stacks.
namespace fw {

constexpr bool holds_stacks(FrameType type) {
  return type == FrameType::kStackNames || type == FrameType::kStackCounts || type == FrameType::kStackBlock;
}

// How much of a tree has been written.
struct TreeExtent {
  std::size_t names = 0, lines = 0, nodes = 1;

  static TreeExtent of(const StackTree& tree) {
    return {tree.names().size(), tree.lines().size(), tree.nodes().size()};
  }
  bool operator==(const TreeExtent&) const = default;
};

void append_stack_names(std::string& out, std::uint64_t table, const StackTree& tree, TreeExtent from);
void append_stack_counts(std::string& out, std::uint64_t table, const CountedStacks::Interval& interval);
// `stacks` must have an interval.
void append_stack_block(std::string& out, const CountedStacks& stacks);

// Frames that can be read without any others: a block, or a table's names and counts. They point into a file.
struct StackGroup {
  TimeRange time{kForever, -kForever};
  std::vector<Frame> frames;
};

// In order of time.
std::vector<StackGroup> group_stack_frames(std::span<const Frame> frames);

// Reads a group. What is malformed, or counts a stack whose names were lost, is left out.
class StackGroupReader {
 public:
  explicit StackGroupReader(const StackGroup& group);
  StackGroupReader(const StackGroupReader&) = delete;
  StackGroupReader& operator=(const StackGroupReader&) = delete;

  const StackTree& tree() const { return tree_; }
  std::optional<CountedStacks::Interval> next();
  // Adds the remaining intervals that meet `range`.
  void add_to(CountedStacks& stacks, TimeRange range = {});

 private:
  void take_block(std::string_view payload);

  StackTree tree_;
  std::string unpacked_;
  std::vector<std::string_view> intervals_;
  std::size_t next_ = 0;
};

// Adds the intervals of one file's frames that meet `range`.
void read_stack_frames(std::span<const Frame> frames, TimeRange range, CountedStacks& stacks);

}  // namespace fw
