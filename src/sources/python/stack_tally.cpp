#include "sources/python/stack_tally.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

#include "core/limits/recording.h"
#include "core/limits/stacks.h"

namespace fw {

std::uint32_t StackTally::number_of(const CodeFrame& frame) {
  const std::size_t hash =
      std::hash<std::string_view>()(frame.function) * 31 + frame.file.size() * 8191 + frame.line;
  for (auto [at, end] = frame_numbers_.equal_range(hash); at != end; ++at) {
    if (tables_.frames[at->second] == frame) return at->second;
  }
  bytes_ += sizeof frame + frame.file.size() + frame.function.size() + frame.callee.size();
  tables_.frames.push_back(frame);
  return frame_numbers_.emplace(hash, tables_.frames.size() - 1)->second;
}

std::uint32_t StackTally::number_of(FrameSpan frames) {
  scratch_.clear();
  for (const CodeFrame* frame : frames) scratch_.push_back(number_of(*frame));
  const auto [entry, is_new] = stack_numbers_.try_emplace(scratch_, tables_.stacks.size());
  if (is_new) {
    tables_.stacks.push_back(scratch_);
    bytes_ += 2 * (sizeof(std::vector<std::uint32_t>) + scratch_.size() * sizeof(std::uint32_t));
  }
  return entry->second;
}

StackCount& StackTally::count_of(const CountKey& key) {
  return counts_
      .try_emplace(
          key,
          StackCount{.rank = key.part.rank, .role = key.part.role, .state = key.state, .stack = key.stack})
      .first->second;
}

void StackTally::count_until(Held& held, Millis time) {
  Millis from = std::max(held.until, start_);
  held.until = std::max(held.until, time);
  if (held.key.part.role == ThreadRole::kMain) {
    Millis& counted = main_until_.try_emplace(held.key.part.rank, from).first->second;
    from = std::max(from, std::exchange(counted, std::max(counted, time)));
  }
  if (time <= from) return;
  StackCount& count = count_of(held.key);
  count.seconds += to_seconds(time - from);
  count.has_run |= held.has_run;
}

void StackTally::count_until(Awaited& worker, Millis time) {
  unsampled_[worker.rank] +=
      to_seconds(std::max<Millis>(0, time - std::max(std::exchange(worker.since, time), start_)));
}

void StackTally::add(Thread thread, const ThreadSample& sample, Millis now, Millis since) {
  const std::lock_guard lock(mutex_);
  pass_over_silence(now);
  awaited_.erase(thread.pid);
  const bool is_full = bytes_ > limit::kTickStacks.most;
  left_out_ += is_full ? 1 : 0;
  cut_ += sample.is_cut ? 1 : 0;
  const CountKey key{sample.part, sample.state, number_of(is_full ? FrameSpan() : sample.frames)};
  Held& held = held_.try_emplace(thread, Held{.key = key, .until = since}).first->second;
  held.has_run = sample.has_run;
  count_until(held, now);
  held.key = key;
  StackCount& count = count_of(key);
  ++count.samples;
  count.has_run |= sample.has_run;
}

bool StackTally::repeat(Thread thread, Millis now) {
  const std::lock_guard lock(mutex_);
  pass_over_silence(now);
  const auto held = held_.find(thread);
  if (held == held_.end()) return false;
  held->second.has_run = false;
  count_until(held->second, now);
  ++count_of(held->second.key).samples;
  return true;
}

void StackTally::await_worker(pid_t pid, int rank, Millis since) {
  const std::lock_guard lock(mutex_);
  awaited_.try_emplace(pid, Awaited{rank, since});
}

void StackTally::end_from(Thread first, Millis time) {
  const std::lock_guard lock(mutex_);
  pass_over_silence(time);
  if (auto worker = awaited_.extract(first.pid)) count_until(worker.mapped(), time);
  for (auto at = held_.lower_bound(first); at != held_.end() && at->first.pid == first.pid;
       at = held_.erase(at))
    count_until(at->second, time);
}

void StackTally::expect_round(Millis time) {
  const std::lock_guard lock(mutex_);
  expected_ = time;
}

void StackTally::pass_over_silence(Millis now) {
  // A busy machine keeps us waiting for less.
  constexpr Millis kLate = 500;
  if (now - expected_ <= kLate) return;
  for (auto& [thread, held] : held_) count_until(held, expected_);
  held_.clear();
  awaited_.clear();
  expected_ = now;
}

void StackTally::begin_round(Millis now) {
  const std::lock_guard lock(mutex_);
  pass_over_silence(now);
  expected_ = now;
}

void StackTally::share_out_unsampled() {
  for (const auto& [rank, unsampled] : std::exchange(unsampled_, {})) {
    const RankAndRole workers{rank, ThreadRole::kLoader};
    const auto first = counts_.lower_bound({.part = workers});
    double sampled = 0;
    for (auto at = first; at != counts_.end() && at->first.part == workers; ++at)
      sampled += at->second.seconds;
    for (auto at = first; sampled > 0 && at != counts_.end() && at->first.part == workers; ++at)
      at->second.seconds *= 1 + unsampled / sampled;
  }
}

std::shared_ptr<StackProfile> StackTally::take(Millis now, TimeRange time, Losses& losses) {
  const std::lock_guard lock(mutex_);
  pass_over_silence(now);
  for (auto& [thread, held] : held_) now = std::max(now, held.until);
  for (auto& [thread, held] : held_) count_until(held, now);
  for (auto& [pid, worker] : awaited_) count_until(worker, now);
  share_out_unsampled();
  if (left_out_ > 0) limit::kTickStacks.count(losses, std::exchange(left_out_, 0));
  if (cut_ > 0) limit::kStackDepth.count(losses, std::exchange(cut_, 0));
  // We are asked a moment after the tick's own time.
  const double scale = static_cast<double>(time.length()) /
                       static_cast<double>(std::max<Millis>(1, now - std::exchange(start_, now)));
  if (counts_.empty()) return nullptr;

  auto profile = std::make_shared<StackProfile>(std::exchange(tables_, {}));
  StackInterval& interval = profile->intervals.emplace_back(StackInterval{.time = time});
  for (auto& [key, count] : std::exchange(counts_, {})) {
    count.seconds *= scale;
    interval.counts.push_back(count);
  }
  frame_numbers_.clear();
  stack_numbers_.clear();
  main_until_.clear();
  bytes_ = 0;
  std::vector<const CodeFrame*> frames;
  for (auto& [thread, held] : held_) {
    frames.clear();
    for (const std::uint32_t frame : profile->stacks[held.key.stack])
      frames.push_back(&profile->frames[frame]);
    held.key.stack = number_of(frames);
  }
  return profile;
}

}  // namespace fw
