#include "store/stacks/counted_stacks.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

namespace fw {
namespace {

using Count = CountedStacks::Count;

auto key_of_count(const Count& count) { return std::tie(count.rank, count.role, count.stack, count.state); }

void add_up_equal(std::vector<Count>& counts) {
  std::sort(counts.begin(), counts.end(),
            [](const Count& a, const Count& b) { return key_of_count(a) < key_of_count(b); });
  std::size_t kept = 0;
  for (const Count& count : counts) {
    if (kept == 0 || key_of_count(counts[kept - 1]) != key_of_count(count)) {
      counts[kept++] = count;
      continue;
    }
    Count& sum = counts[kept - 1];
    sum.samples += std::min(count.samples, std::numeric_limits<std::uint32_t>::max() - sum.samples);
    sum.time += count.time;
    sum.has_run |= count.has_run;
  }
  counts.resize(kept);
  counts.shrink_to_fit();
}

// Whether each node is among the `wanted` with the most time in and below them. Its parent then is too.
std::vector<bool> heaviest_nodes(const CountedStacks& stacks, std::size_t wanted) {
  const auto& nodes = stacks.tree().nodes();
  std::vector<double> times(nodes.size());
  for (const auto& interval : stacks.intervals())
    for (const Count& count : interval.counts) times[count.stack] += static_cast<double>(count.time) + 1;
  for (std::size_t i = nodes.size() - 1; i > 0; --i) times[nodes[i].parent] += times[i];
  std::vector<StackTree::Id> order(nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return times[a] > times[b]; });
  std::vector<bool> is_kept(nodes.size());
  for (std::size_t i = 0; i < order.size() && i <= wanted; ++i) is_kept[order[i]] = true;
  return is_kept;
}

std::vector<bool> counted_nodes(const CountedStacks& stacks) {
  std::vector<bool> is_counted(stacks.tree().nodes().size());
  for (const auto& interval : stacks.intervals())
    for (const Count& count : interval.counts) is_counted[count.stack] = true;
  return is_counted;
}

}  // namespace

void CountedStacks::insert(Interval interval) {
  if (interval.counts.empty()) return;
  TimeRange& time = interval.time;
  time.end = std::max(time.start, time.end);
  auto next = std::partition_point(intervals_.begin(), intervals_.end(),
                                   [&](const Interval& other) { return other.time.end < time.end; });
  if (next != intervals_.end() && (next->time.start < time.end || next->time.end == time.end)) {
    counts_ -= next->counts.size();
    next->counts.insert(next->counts.end(), interval.counts.begin(), interval.counts.end());
  } else {
    if (next != intervals_.begin()) time.start = std::max(time.start, (next - 1)->time.end);
    next = intervals_.insert(next, std::move(interval));
  }
  add_up_equal(next->counts);
  counts_ += next->counts.size();
}

void CountedStacks::add(const StackProfile& profile, const std::vector<StackInterval>& intervals) {
  std::vector<std::optional<StackTree::Id>> lines(profile.frames.size()), stacks(profile.stacks.size());
  const auto stack_id = [&](std::uint32_t stack) {
    if (stacks[stack]) return *stacks[stack];
    StackTree::Id node = StackTree::kRoot;
    for (const std::uint32_t frame : profile.stacks[stack]) {
      if (!lines[frame]) lines[frame] = tree_.line_id(profile.frames[frame]);
      node = tree_.child(node, *lines[frame]);
    }
    return stacks[stack].emplace(node);
  };
  for (const StackInterval& given : intervals) {
    Interval interval{given.time, {}};
    interval.counts.reserve(given.counts.size());
    for (const StackCount& count : given.counts) {
      const double units = count.seconds > 0 ? std::min(count.seconds * kUnitsInSecond, 0x1p52) : 0;
      interval.counts.push_back({count.rank, count.role, count.state, count.has_run, stack_id(count.stack),
                                 count.samples, static_cast<std::uint64_t>(std::llround(units))});
    }
    insert(std::move(interval));
  }
}

void CountedStacks::add(Interval interval, StackCopier& copier) {
  for (Count& count : interval.counts) count.stack = copier(count.stack);
  insert(std::move(interval));
}

void CountedStacks::forget_before(Millis time) {
  auto first = intervals_.begin();
  for (; first != intervals_.end() && first->time.end < time; ++first) counts_ -= first->counts.size();
  intervals_.erase(intervals_.begin(), first);
}

void CountedStacks::coarsen(Millis length, Millis until) {
  std::vector<Interval> finer = std::exchange(intervals_, {});
  counts_ = 0;
  for (auto next = finer.begin(); next != finer.end();) {
    Interval merged = std::move(*next++);
    const std::size_t own = merged.counts.size();
    for (; next != finer.end() && next->time.end <= std::min(until, merged.time.start + length); ++next) {
      const std::vector<Count> more = std::move(next->counts);
      merged.counts.insert(merged.counts.end(), more.begin(), more.end());
      merged.time.end = next->time.end;
    }
    if (merged.counts.size() > own) add_up_equal(merged.counts);
    counts_ += merged.counts.size();
    intervals_.push_back(std::move(merged));
  }
}

// A stack keeps its outer frames, which tell its phase and mostly the user's line.
std::int64_t CountedStacks::fold(std::size_t kept_nodes) {
  const std::vector<bool> is_kept = heaviest_nodes(*this, kept_nodes);
  const StackTree whole = std::exchange(tree_, {});
  std::vector<StackTree::Id> nearest(is_kept.size());
  for (StackTree::Id i = 1; i < nearest.size(); ++i)
    nearest[i] = is_kept[i] ? i : nearest[whole.nodes()[i].parent];
  StackCopier copier(whole, tree_);
  std::optional<StackTree::Id> mark;
  std::int64_t folded = 0;
  counts_ = 0;
  for (Interval& interval : intervals_) {
    for (Count& count : interval.counts) {
      const StackTree::Id was = std::exchange(count.stack, copier(nearest[count.stack]));
      if (is_kept[was]) continue;
      if (whole.names()[whole.lines()[whole.nodes()[was].line].file] != kFolded) folded += count.samples;
      if (count.stack == StackTree::kRoot) continue;
      if (!mark) mark = tree_.line_id(CodeFrame{.file = kFolded, .function = "(rare calls)"});
      count.stack = tree_.child(count.stack, *mark);
    }
    add_up_equal(interval.counts);
    counts_ += interval.counts.size();
  }
  return folded;
}

std::int64_t CountedStacks::fold_to_fit(Room room) {
  std::int64_t folded = 0;
  std::size_t kept = tree_.nodes().size();
  if (tree_.weight() > room.weight) fold(kept);  // Only drops what no count needs.
  while ((tree_.weight() > room.weight || counts_ > room.counts) && kept > 0) {
    kept = std::min(kept, room.weight) * 3 / 4;
    folded += fold(kept);
  }
  return folded;
}

std::int64_t CountedStacks::fit(Room room) {
  const std::int64_t folded = fold_to_fit({room.weight, counts_});
  for (Millis length = 0; counts_ > room.counts && intervals_.size() > 1;) {
    const Millis whole = intervals_.back().time.end - intervals_.front().time.start;
    length = std::max(length + length / 2, whole / std::ssize(intervals_)) + 1;
    coarsen(length);
  }
  return folded + fold_to_fit(room);
}

// A profile spells out each stack and each frame.
std::size_t CountedStacks::profile_weight() const {
  const std::vector<bool> is_counted = counted_nodes(*this);
  std::vector<std::size_t> depths(is_counted.size());
  std::size_t bytes = 0;
  for (std::size_t i = 1; i < depths.size(); ++i) {
    depths[i] = depths[tree_.nodes()[i].parent] + 1;
    bytes += is_counted[i] ? depths[i] * sizeof(std::uint32_t) : 0;
  }
  for (const StackTree::Line& line : tree_.lines())
    for (const StackTree::Id name : {line.file, line.function, line.callee})
      bytes += tree_.names()[name].size();
  return bytes;
}

StackProfile CountedStacks::into_profile(std::string node) && {
  constexpr std::size_t kPlausibleBytes = std::size_t{256} << 20;  // A damaged file can claim any depth.
  for (std::size_t kept = tree_.nodes().size(); profile_weight() > kPlausibleBytes;) fold(kept /= 2);

  StackProfile profile{.node = std::move(node)};
  std::vector<std::optional<std::uint32_t>> frames(tree_.lines().size()), stacks(tree_.nodes().size());
  const auto spell = [&](StackTree::Id innermost) {
    std::vector<std::uint32_t>& stack = profile.stacks.emplace_back();
    for (StackTree::Id at = innermost; at != StackTree::kRoot; at = tree_.nodes()[at].parent) {
      const StackTree::Id line = tree_.nodes()[at].line;
      if (!frames[line]) {
        frames[line] = static_cast<std::uint32_t>(profile.frames.size());
        profile.frames.push_back(tree_.frame(line));
      }
      stack.push_back(*frames[line]);
    }
    std::reverse(stack.begin(), stack.end());
    return static_cast<std::uint32_t>(profile.stacks.size() - 1);
  };
  for (Interval& interval : intervals_) {
    std::vector<StackCount>& counts = profile.intervals.emplace_back(StackInterval{interval.time, {}}).counts;
    counts.reserve(interval.counts.size());
    for (const Count& count : std::exchange(interval.counts, {})) {
      if (!stacks[count.stack]) stacks[count.stack] = spell(count.stack);
      counts.push_back({count.rank, count.role, count.state, *stacks[count.stack], count.samples,
                        static_cast<double>(count.time) / kUnitsInSecond, count.has_run});
    }
  }
  return profile;
}

}  // namespace fw
