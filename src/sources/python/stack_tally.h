#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include <unordered_map>
#include <vector>

#include "core/job/event.h"
#include "sources/python/roles/roles.h"

namespace fw {

struct ThreadSample {
  RankAndRole part;
  ThreadState state = ThreadState::kUnknown;
  bool has_run = false;  // Since its sample before.
  FrameSpan frames;
  bool is_cut = false;  // It was deeper than the limit.
};

// Turns samples into seconds. Each stands for its thread until the next, so how often a thread is sampled
// changes no share. One thread adds and another takes, and neither does any I/O here. Times are of one steady
// clock.
class StackTally {
 public:
  struct Thread {
    pid_t pid = 0;
    int index = 0;  // 0 is the main thread.

    auto operator<=>(const Thread&) const = default;
  };

  explicit StackTally(Millis now) : start_(now) {}

  // A thread's first sample also stands for the time from `since`.
  void add(Thread thread, const ThreadSample& sample, Millis now, Millis since);
  // A thread that has not run since its last sample is still there. False if that sample has been let go.
  bool repeat(Thread thread, Millis now);
  // A worker that awaits its first sample. Until then, those of its rank's other workers stand for it.
  void await_worker(pid_t pid, int rank, Millis since);
  // That thread, and those of its process with a higher index, add no time from then on.
  void end_from(Thread first, Millis time);
  // If sampling is far later than this, we were suspended or stuck, and the time between stands for nothing.
  void expect_round(Millis time);
  void begin_round(Millis now);

  // All since the last call, as one interval that is labelled `time`. Null if there is nothing.
  std::shared_ptr<StackProfile> take(Millis now, TimeRange time, Losses& losses);

 private:
  struct CountKey {
    RankAndRole part;
    ThreadState state = ThreadState::kUnknown;
    std::uint32_t stack = 0;

    auto operator<=>(const CountKey&) const = default;
  };
  struct Held {
    CountKey key;
    bool has_run = false;
    Millis until = 0;  // It has been counted so far.
  };
  struct Awaited {
    int rank = 0;
    Millis since = 0;
  };

  std::uint32_t number_of(const CodeFrame& frame);
  std::uint32_t number_of(FrameSpan frames);
  StackCount& count_of(const CountKey& key);
  void count_until(Held& held, Millis time);
  void count_until(Awaited& worker, Millis time);
  void pass_over_silence(Millis now);
  void share_out_unsampled();

  std::mutex mutex_;
  Millis start_, expected_ = kForever;
  std::map<Thread, Held> held_;
  std::map<pid_t, Awaited> awaited_;
  std::map<int, double> unsampled_;  // Workers' seconds, by rank.
  std::map<int, Millis>
      main_until_;  // By rank: when one process follows another, their times must not overlap.

  StackProfile tables_;
  std::unordered_multimap<std::size_t, std::uint32_t> frame_numbers_;  // By hash.
  std::map<std::vector<std::uint32_t>, std::uint32_t> stack_numbers_;
  std::vector<std::uint32_t> scratch_;
  std::map<CountKey, StackCount> counts_;
  std::size_t bytes_ = 0;
  std::int64_t left_out_ = 0;
  std::int64_t cut_ = 0;
};

}  // namespace fw
