#include "sources/python/stack_reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "os/process/clock.h"

namespace fw {
namespace {

ThreadState state_from(std::optional<char> letter, std::optional<bool> holds_gil) {
  if (!letter) return holds_gil == true ? ThreadState::kInterpreting : ThreadState::kUnknown;
  if (letter == 'D') return ThreadState::kDiskWait;
  if (letter != 'R') return ThreadState::kSleeping;
  if (!holds_gil) return ThreadState::kUnknown;
  return *holds_gil ? ThreadState::kInterpreting : ThreadState::kNative;
}

// A thread that is asleep at each sample may still have woken between them.
bool has_run(PythonRun& python, char state) {
  const std::string_view times = state == 'R' ? std::string_view() : python.schedstat.read();
  // A kernel that keeps no count gives zeros.
  const bool is_as_before = std::exchange(python.state_at_sample, state) == state && !times.empty() &&
                            !times.starts_with("0 ") && times == python.times_at_sample;
  if (!is_as_before) python.times_at_sample = times;
  return !is_as_before;
}

// A wrapper may also wait in os.system, or read its child's output line by line.
bool waits_for_program(pid_t pid, FrameSpan frames) {
  if (std::ranges::any_of(frames,
                          [](const CodeFrame* frame) { return contains(frame->file, "multiprocess"); }))
    return false;
  return contains_any(read_or_empty(fmt::format("/proc/{}/wchan", pid)),
                      {"do_wait", "pipe_read", "pipe_wait"});
}

// Joining a group may be too quick for a sample to see, but its threads stay.
bool may_be_in_group(const JobMember& member, const TaskStat& stat) {
  return stat.threads > 1 && member.work < Work::kInGroup &&
         (member.entry == Entry::kPlain || member.has_open_program);
}

void note_signs(pid_t pid, PythonRun& python, const StackSigns& signs, const TaskStat& stat, Millis now) {
  JobMember& member = *python.member;
  if (member.origin == Origin::kChild && member.entry == Entry::kUnknown) {
    member.entry = signs.entry;
    if (member.entry == Entry::kPlain)
      member.target = signs.own.front()->file + ':' + signs.own.front()->function;
  }
  member.work = std::max(member.work, signs.work);
  member.wait = signs.wait;
  if (stat.state == 'R') member.seen_running = now;
  if (member.wait == Wait::kNone && member.has_open_program && stat.state == 'S' &&
      waits_for_program(pid, signs.own))
    member.wait = Wait::kForProgram;
  if (may_be_in_group(member, stat)) python.threads.refresh(stat.threads, now);
  if (python.threads.is_in_group()) member.work = Work::kInGroup;
}

}  // namespace

void StackReading::add_other_threads(pid_t pid, PythonRun& python, const TaskStat& stat, Millis now) {
  const Millis since = (std::exchange(python.threads_sampled, now).value_or(now) + now) / 2;
  int index = 1;
  for (const PythonThread& thread : threads_) {
    if (thread.is_main) continue;
    if (thread.native_id) python.threads.refresh(stat.threads, now);
    const auto letter = thread.native_id ? python.threads.state_of(*thread.native_id) : std::nullopt;
    const ThreadState state = state_from(letter, thread.holds_gil);
    tally_.add({pid, index++},
               {.part = {python.member->part->rank, ThreadRole::kOther},
                .state = state,
                .has_run = letter == 'R',
                .frames = thread.frames,
                .is_cut = thread.frames_left_out > 0},
               now, since);
  }
  tally_.end_from({pid, index}, since);
}

void StackReading::miss(pid_t pid, PythonRun& python, Millis now) {
  constexpr int kMissesBridged = 2;
  if (python.misses == 0) python.first_miss = now;
  if (python.misses++ < kMissesBridged) return;
  python.misses = kMissesBridged;
  tally_.end_from({pid}, python.first_miss);
  python.sampled_as.reset();
  python.threads_sampled.reset();
  python.unsampled_since = now;
  python.is_awaited = true;  // Nor do other workers' samples stand for it.
}

PythonStatus StackReading::sample(pid_t pid, PythonRun& python, const TaskStat& stat, bool with_threads) {
  const bool ran = has_run(python, stat.state);
  // Then its stack is what it was, and reading it again would cost ten times as much.
  const bool is_unchanged = !ran && !with_threads && python.can_repeat &&
                            python.sampled_as == python.member->part && !python.member->has_open_program &&
                            !may_be_in_group(*python.member, stat);
  if (is_unchanged && tally_.repeat({pid}, time_since_boot())) {
    python.misses = 0;
    return PythonStatus::kRead;
  }
  python.can_repeat = false;
  python.member->was_read = true;
  const PythonStatus status = python.reader->read(
      with_threads && stat.threads > 1 ? PythonThreads::kAll : PythonThreads::kMain, threads_);
  const Millis now = time_since_boot();
  if (status == PythonStatus::kTorn) {
    miss(pid, python, now);
  } else {
    python.misses = 0;
  }
  const JobMember& member = *python.member;
  // Its last sample must not go on standing for an interpreter that has ended, or for a part that it has
  // lost.
  if (python.sampled_as && (status == PythonStatus::kNotStarted || python.sampled_as != member.part)) {
    tally_.end_from({pid}, now);
    python.sampled_as.reset();
    python.unsampled_since = now;
  }
  if (status == PythonStatus::kRead || status == PythonStatus::kNotStarted)
    exits_.look(pid, member, *python.reader,
                threads_.empty() || threads_[0].frames.empty() ? nullptr : threads_[0].frames[0]);
  if (status != PythonStatus::kRead || threads_.empty()) return status;

  const PythonThread& main = threads_.front();
  const StackSigns signs = read_signs(main.frames);
  // Until its entry, a fork shows only its parent's frames.
  python.has_entered |= member.origin != Origin::kChild || stat.has_execed || !signs.is_in_fork_call;
  if (!python.has_entered) return status;
  note_signs(pid, python, signs, stat, now);
  if (!member.part) return status;

  ThreadState state = state_from(stat.state, main.holds_gil);
  const bool awaits_autograd =
      state == ThreadState::kSleeping && stat.threads > 1 && is_in_autograd(signs.own);
  python.can_repeat = !awaits_autograd;
  if (awaits_autograd) {
    python.threads.refresh(stat.threads, now);
    if (python.threads.autograd_runs()) state = ThreadState::kNative;
  }
  tally_.add({pid},
             {.part = *member.part,
              .state = state,
              .has_run = ran || state == ThreadState::kNative,
              .frames = signs.own,
              .is_cut = main.frames_left_out > 0},
             now, python.sampled_as ? now : python.unsampled_since);
  python.sampled_as = member.part;
  if (with_threads) add_other_threads(pid, python, stat, now);
  return status;
}

}  // namespace fw
