#include "store/stacks/stack_frames.h"

#include <algorithm>
#include <map>
#include <utility>

#include "store/recording/bytes.h"
#include "store/recording/compression.h"

namespace fw {
namespace {

// Several times what the writer makes. A damaged file can claim anything.
constexpr std::size_t kPlausibleBlock = std::size_t{8} << 20;
constexpr CountedStacks::Room kPlausibleRecording{.weight = 4'000'000, .counts = 8'000'000};
constexpr unsigned kHasRunBit = 8;

void put_sized(std::string& out, std::string_view data) {
  bytes::put_varint(out, data.size());
  out += data;
}

void put_time_range(std::string& out, TimeRange time) {
  bytes::put_signed(out, time.start);
  bytes::put_varint(out, static_cast<std::uint64_t>(time.length()));
}

std::optional<TimeRange> read_time_range(bytes::Reader& reader) {
  const Millis start = reader.signed_varint();
  const std::uint64_t length = reader.varint();
  if (!reader.ok() || !TimeRange{}.holds(start) || length > static_cast<std::uint64_t>(kForever - start))
    return std::nullopt;
  return TimeRange{start, start + static_cast<Millis>(length)};
}

std::string encode_names(const StackTree& tree, TreeExtent from) {
  const TreeExtent to = TreeExtent::of(tree);
  std::string out;
  for (const std::size_t number : {from.names, from.lines, from.nodes, to.names - from.names,
                                   to.lines - from.lines, to.nodes - from.nodes})
    bytes::put_varint(out, number);
  for (std::size_t i = from.names; i < to.names; ++i) put_sized(out, tree.names()[i]);
  for (std::size_t i = from.lines; i < to.lines; ++i) {
    const StackTree::Line& line = tree.lines()[i];
    for (const StackTree::Id name : {line.file, line.function, line.callee}) bytes::put_varint(out, name);
    bytes::put_signed(out, line.number);
  }
  for (std::size_t i = from.nodes; i < to.nodes; ++i) {
    bytes::put_varint(out, i - tree.nodes()[i].parent);
    bytes::put_varint(out, tree.nodes()[i].line);
  }
  return out;
}

// Only names that go on where the tree ends are taken, so that an id never comes to mean another stack.
void decode_names(std::string_view payload, StackTree& tree) {
  bytes::Reader reader(payload);
  const TreeExtent from{reader.varint(), reader.varint(), reader.varint()};
  const TreeExtent more{reader.varint(), reader.varint(), reader.varint()};
  if (from != TreeExtent::of(tree)) return;
  for (std::size_t i = 0; i < more.names; ++i) {
    const std::string name(reader.take(reader.varint()));
    if (!reader.ok() || tree.name_id(name) != from.names + i) return;
  }
  for (std::size_t i = 0; i < more.lines; ++i) {
    const std::uint64_t file = reader.varint(), function = reader.varint(), callee = reader.varint();
    const StackTree::Line line{static_cast<StackTree::Id>(file), static_cast<StackTree::Id>(function),
                               static_cast<StackTree::Id>(callee), static_cast<int>(reader.signed_varint())};
    if (!reader.ok() || std::max({file, function, callee}) >= tree.names().size()) return;
    if (tree.line_id(line) != from.lines + i) return;
  }
  for (std::size_t i = 0; i < more.nodes; ++i) {
    const std::uint64_t id = from.nodes + i, back = reader.varint(), line = reader.varint();
    if (!reader.ok() || back == 0 || back > id || line >= tree.lines().size()) return;
    if (tree.child(static_cast<StackTree::Id>(id - back), static_cast<StackTree::Id>(line)) != id) return;
  }
}

// Field by field, which compresses better.
std::string encode_interval(const CountedStacks::Interval& interval) {
  std::string out;
  put_time_range(out, interval.time);
  bytes::put_varint(out, interval.counts.size());
  std::int64_t rank = 0, stack = 0;
  for (const auto& count : interval.counts)
    bytes::put_signed(out, count.rank - std::exchange(rank, count.rank));
  for (const auto& count : interval.counts)
    bytes::put_fixed(out,
                     static_cast<unsigned>(count.role) << 4 | (count.has_run ? kHasRunBit : 0) |
                         static_cast<unsigned>(count.state),
                     1);
  for (const auto& count : interval.counts)
    bytes::put_signed(out, count.stack - std::exchange(stack, count.stack));
  for (const auto& count : interval.counts) bytes::put_varint(out, count.samples);
  for (const auto& count : interval.counts) bytes::put_varint(out, count.time);
  return out;
}

std::optional<CountedStacks::Interval> decode_interval(std::string_view payload, const StackTree& tree) {
  constexpr std::size_t kFields = 5;
  bytes::Reader reader(payload);
  const auto time = read_time_range(reader);
  const std::uint64_t size = reader.varint();
  if (!time || size > reader.rest().size() / kFields) return std::nullopt;
  std::vector<CountedStacks::Count> counts(size);
  std::uint32_t rank = 0, stack = 0;
  for (auto& count : counts)
    count.rank = static_cast<int>(rank += static_cast<std::uint32_t>(reader.signed_varint()));
  for (auto& count : counts) {
    const std::uint64_t kinds = reader.fixed(1);
    count.role = std::min(static_cast<ThreadRole>(kinds >> 4), ThreadRole::kOther);
    const auto state = static_cast<ThreadState>(kinds & (kHasRunBit - 1));
    count.has_run = (kinds & kHasRunBit) != 0;
    count.state = state > ThreadState::kDiskWait ? ThreadState::kUnknown : state;
  }
  for (auto& count : counts) count.stack = stack += static_cast<std::uint32_t>(reader.signed_varint());
  for (auto& count : counts) count.samples = static_cast<std::uint32_t>(reader.varint());
  for (auto& count : counts) count.time = reader.varint();
  if (!reader.ok()) return std::nullopt;
  std::erase_if(counts, [&](const auto& count) { return count.stack >= tree.nodes().size(); });
  return CountedStacks::Interval{*time, std::move(counts)};
}

void append_to_table(std::string& out, FrameType type, std::uint64_t table, std::string_view rest) {
  std::string payload;
  bytes::put_varint(payload, table);
  append_frame(out, type, payload += rest);
}

}  // namespace

void append_stack_names(std::string& out, std::uint64_t table, const StackTree& tree, TreeExtent from) {
  append_to_table(out, FrameType::kStackNames, table, encode_names(tree, from));
}

void append_stack_counts(std::string& out, std::uint64_t table, const CountedStacks::Interval& interval) {
  append_to_table(out, FrameType::kStackCounts, table, encode_interval(interval));
}

void append_stack_block(std::string& out, const CountedStacks& stacks) {
  std::string plain, payload;
  put_sized(plain, encode_names(stacks.tree(), {}));
  for (const auto& interval : stacks.intervals()) put_sized(plain, encode_interval(interval));
  put_time_range(payload, {stacks.intervals().front().time.start, stacks.intervals().back().time.end});
  bytes::put_varint(payload, plain.size());
  append_frame(out, FrameType::kStackBlock, payload += zstd_compress(plain));
}

std::vector<StackGroup> group_stack_frames(std::span<const Frame> frames) {
  std::vector<StackGroup> groups;
  std::map<std::uint64_t, std::size_t> of_table;
  for (const Frame& frame : frames) {
    bytes::Reader reader(frame.payload);
    const std::size_t index = frame.type == FrameType::kStackBlock
                                  ? groups.size()
                                  : of_table.try_emplace(reader.varint(), groups.size()).first->second;
    StackGroup& group = index == groups.size() ? groups.emplace_back() : groups[index];
    group.frames.push_back(frame);
    if (const auto time = frame.type == FrameType::kStackNames ? std::nullopt : read_time_range(reader))
      group.time = {std::min(group.time.start, time->start), std::max(group.time.end, time->end)};
  }
  std::erase_if(groups, [](const StackGroup& group) { return group.time.length() < 0; });
  std::stable_sort(groups.begin(), groups.end(),
                   [](const StackGroup& a, const StackGroup& b) { return a.time.start < b.time.start; });
  return groups;
}

StackGroupReader::StackGroupReader(const StackGroup& group) {
  for (const Frame& frame : group.frames) {
    if (frame.type == FrameType::kStackBlock) {
      take_block(frame.payload);
      continue;
    }
    bytes::Reader reader(frame.payload);
    reader.varint();
    if (frame.type == FrameType::kStackNames) decode_names(reader.rest(), tree_);
    if (frame.type == FrameType::kStackCounts) intervals_.push_back(reader.rest());
  }
}

void StackGroupReader::take_block(std::string_view payload) {
  bytes::Reader header(payload);
  read_time_range(header);
  const std::uint64_t size = header.varint();
  if (size > kPlausibleBlock) return;
  unpacked_.resize(size);
  if (!zstd_decompress(header.rest(), unpacked_)) return;
  bytes::Reader reader(unpacked_);
  decode_names(reader.take(reader.varint()), tree_);
  for (std::string_view interval; !(interval = reader.take(reader.varint())).empty();)
    intervals_.push_back(interval);
}

std::optional<CountedStacks::Interval> StackGroupReader::next() {
  while (next_ < intervals_.size()) {
    if (auto interval = decode_interval(intervals_[next_++], tree_)) return interval;
  }
  return std::nullopt;
}

void StackGroupReader::add_to(CountedStacks& stacks, TimeRange range) {
  StackCopier copier(tree_, stacks.tree());
  while (auto interval = next()) {
    if (interval->time.meets(range)) stacks.add(std::move(*interval), copier);
  }
}

void read_stack_frames(std::span<const Frame> frames, TimeRange range, CountedStacks& stacks) {
  for (const StackGroup& group : group_stack_frames(frames)) {
    if (!group.time.meets(range)) continue;
    StackGroupReader(group).add_to(stacks, range);
    stacks.fit(kPlausibleRecording);
  }
}

}  // namespace fw
