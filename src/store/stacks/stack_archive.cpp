#include "store/stacks/stack_archive.h"

#include <algorithm>
#include <utility>

#include "core/limits/recording.h"
#include "os/files/files.h"

namespace fw {
namespace {

// A block then takes 100 to 250 KiB.
constexpr CountedStacks::Room kBlockRoom{.weight = limit::kStoredStacks.most, .counts = 32'768};
constexpr std::size_t kBlocks = 64;
// These are never merged.
constexpr std::size_t kFirstBlocks = 4, kLatestBlocks = 8;

bool is_full_block(const CountedStacks& stacks) {
  return stacks.counts() >= kBlockRoom.counts * 7 / 8 || stacks.tree().weight() >= kBlockRoom.weight * 3 / 4;
}

}  // namespace

// One that cannot be read stays in the file, as all damage does.
void StackArchive::take_out(std::size_t index, const std::string& path, CountedStacks& stacks,
                            Change& change) {
  Piece piece = std::move(pieces_[index]);
  pieces_.erase(pieces_.begin() + static_cast<std::ptrdiff_t>(index));
  const bool is_written = piece.unwritten.empty();
  const std::string frame = is_written ? read_range(path, piece.extent.offset, piece.extent.size).value_or("")
                                       : std::move(piece.unwritten);
  scan_frames(frame, [&](const Frame& block) {
    if (block.type != FrameType::kStackBlock || block.whole.size() != frame.size()) return;
    StackGroupReader({piece.time, {block}}).add_to(stacks);
    if (is_written) change.removed.push_back(piece.extent);
  });
}

void StackArchive::put(std::size_t index, const CountedStacks& stacks) {
  if (stacks.intervals().empty()) return;
  Piece piece{{stacks.intervals().front().time.start, stacks.intervals().back().time.end},
              is_full_block(stacks)};
  append_stack_block(piece.unwritten, stacks);
  pieces_.insert(pieces_.begin() + static_cast<std::ptrdiff_t>(index), std::move(piece));
}

// The shortest neighbours first, so that the middle of the job is about evenly fine.
void StackArchive::merge_to_fit(const std::string& path, Change& change) {
  while (pieces_.size() > kBlocks) {
    const auto length_at = [&](std::size_t i) { return pieces_[i + 1].time.end - pieces_[i].time.start; };
    std::size_t best = kFirstBlocks;
    for (std::size_t i = best + 1; i + 1 + kLatestBlocks < pieces_.size(); ++i)
      best = length_at(i) < length_at(best) ? i : best;
    CountedStacks merged;
    take_out(best, path, merged, change);
    take_out(best, path, merged, change);
    limit::kStoredStacks.count(change.losses, merged.fit(kBlockRoom));
    put(best, merged);
  }
}

StackArchive::Change StackArchive::take(std::string_view appended, const std::string& path) {
  Change change;
  std::vector<Frame> frames;
  scan_frames(appended, [&](const Frame& frame) { frames.push_back(frame); });
  const std::vector<StackGroup> groups = group_stack_frames(frames);
  CountedStacks open;
  if (!groups.empty() && !pieces_.empty() && !pieces_.back().is_full)
    take_out(pieces_.size() - 1, path, open, change);
  for (const StackGroup& group : groups) {
    StackGroupReader reader(group);
    StackCopier copier(reader.tree(), open.tree());
    while (auto interval = reader.next()) {
      open.add(std::move(*interval), copier);
      if (!is_full_block(open)) continue;
      put(pieces_.size(), std::exchange(open, {}));
      copier = StackCopier(reader.tree(), open.tree());
    }
  }
  put(pieces_.size(), std::exchange(open, {}));
  merge_to_fit(path, change);
  std::sort(change.removed.begin(), change.removed.end(),
            [](const ByteRange& a, const ByteRange& b) { return a.offset < b.offset; });
  for (const Piece& piece : pieces_) change.added += piece.unwritten;
  return change;
}

void StackArchive::place(const Change& change, std::uint64_t offset) {
  for (Piece& piece : pieces_) {
    if (!piece.unwritten.empty()) {
      piece.extent = {offset, std::exchange(piece.unwritten, {}).size()};
      offset += piece.extent.size;
      continue;
    }
    const std::uint64_t was = piece.extent.offset;
    for (const ByteRange& hole : change.removed) piece.extent.offset -= hole.offset < was ? hole.size : 0;
  }
}

}  // namespace fw
