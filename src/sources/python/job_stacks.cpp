#include "sources/python/job_stacks.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <string_view>
#include <tuple>
#include <utility>

#include "os/files/kernel_file.h"
#include "os/process/clock.h"
#include "os/process/process.h"

namespace fw {
namespace {

bool has_role(const JobMember& member, ThreadRole role) { return member.part && member.part->role == role; }

// The kernel gives the file to root if the process is setuid or hides its memory.
bool belongs_to(const Fd& memory, uid_t user) {
  struct stat file{};
  return ::fstat(memory.get(), &file) == 0 && file.st_uid == user;
}

// Nothing if it has ended, or if its file cannot be read just now, as for lack of a descriptor.
std::optional<TaskStat> living_stat(KernelFile& file, bool& is_gone) {
  errno = 0;
  const std::string_view text = file.read();
  const bool is_missing = text.empty() && (errno == ESRCH || errno == ENOENT);
  const auto stat = parse_task_stat(text);
  is_gone = is_missing || (stat && stat->has_ended());
  return is_gone ? std::nullopt : stat;
}

}  // namespace

JobStacks::JobStacks(StackTally& tally, OpenMemory open, std::optional<std::string> refusal)
    : tally_(tally),
      open_(std::move(open)),
      refusal_(std::move(refusal)),
      reading_(tally, exits_),
      random_(random_bits()) {}

const JobProcess* JobStacks::find(pid_t pid) const {
  const auto known = by_pid_.find(pid);
  return known == by_pid_.end() ? nullptr : known->second;
}

void JobStacks::admit_new(Millis now) {
  const ProcessFinder::Found found = finder_.look(now);
  const std::size_t known = processes_.size();
  const auto consider = [&](pid_t pid, bool is_member) {
    if (find(pid) || pid == ::getpid()) return;
    KernelFile file(fmt::format("/proc/{0}/task/{0}/stat", pid));
    bool is_gone = false;
    const auto stat = living_stat(file, is_gone);
    if (!stat && !is_gone) finder_.list_again();
    if (!stat || !stat->is_main_thread) return;
    if (!is_member && !find(stat->parent) && !finder_.is_under_root(pid, stat->parent)) return;
    processes_.push_back(std::make_unique<JobProcess>(JobProcess{.pid = pid,
                                                                 .parent = stat->parent,
                                                                 .start_ticks = stat->start_ticks,
                                                                 .stat = std::move(file),
                                                                 .last_look = last_survey_.value_or(now)}));
    by_pid_[pid] = processes_.back().get();
  };
  for (const pid_t pid : found.members) consider(pid, true);
  for (const pid_t pid : found.newcomers) consider(pid, false);
  if (processes_.size() > known)
    std::ranges::sort(processes_, {},
                      [](const auto& process) { return std::tuple(process->start_ticks, process->pid); });
}

void JobStacks::forget_python(JobProcess& process, Millis now) {
  if (process.python) exits_.forget(process.pid, *process.python->member);
  // It went at some time since the round before.
  if (process.python) tally_.end_from({process.pid}, (last_round_.value_or(now) + now) / 2);
  process.python.reset();
}

void JobStacks::look_at(JobProcess& process, Millis now) {
  constexpr Millis kSlowestLook = kSecond;
  if (process.python) {
    // Its files are read only when it is sampled. This asks the least that shows whether it is still there.
    process.is_gone |= ::getpgid(process.pid) < 0;
    return;
  }
  if (process.image && now - process.last_look < std::min((now - process.image_found) / 8, kSlowestLook))
    return;
  const auto stat = living_stat(process.stat, process.is_gone);
  if (!stat) return;
  const JobProcess* parent = find(process.parent);
  if (parent) process.above = parent->python ? parent->python->member : parent->above;
  look_for_python(process, *stat, parent, now);
  if (!process.python) return;
  // At no set time after its start, or every short-lived worker would be seen starting.
  process.python->turn = std::uniform_real_distribution<>()(random_);
  process.python->turn_of_threads = std::uniform_real_distribution<>()(random_);
}

bool JobStacks::open_reader(JobProcess& process) {
  // The kernel may log each.
  constexpr int kRefusalsTaken = 3;
  PythonRun& python = *process.python;
  auto memory = refusal_ ? Result<Fd>(fail("{}", *refusal_)) : open_(process.pid);
  const std::optional<uid_t> user = finder_.scope().user;
  const bool is_foreign = memory && user && !belongs_to(*memory, *user);
  if (is_foreign) memory = fail("A Python process was not read, since it is not the job's user's alone.");
  // With its stat file alive after the opening, the id has not gone to another process.
  const auto stat = parse_task_stat(process.stat.read());
  if (!stat || stat->has_ended() || stat->image != process.image) return false;
  if (!memory) {
    python.is_unreadable = !memory.error().is_absent();
    if (!python.is_unreadable) return false;
    tally_.end_from({process.pid}, python.unsampled_since);
    if (!problem_) problem_ = memory.error().message;
    has_given_up_ = refusal_ || (!is_foreign && ++refusals_ >= kRefusalsTaken && !has_sampled_);
    return false;
  }
  python.keeps_reader = !leaves_too_few_descriptors(*memory);
  if (!cache_) cache_ = make_code_cache();
  const JobProcess* parent = find(process.parent);
  if (parent && parent->python && parent->python->reader && parent->python->program == python.program)
    python.reader = parent->python->reader->forked(*memory);
  if (!python.reader) python.reader.emplace(*python.program, std::move(*memory), cache_);
  return true;
}

void JobStacks::sample(JobProcess& process, bool with_threads) {
  PythonRun& python = *process.python;
  const auto stat = living_stat(process.stat, process.is_gone);
  if (process.is_gone) return;
  if (!stat) return reading_.miss(process.pid, python, time_since_boot());
  if (stat->image != process.image) return forget_python(process, time_since_boot());
  if (python.is_unreadable) return;
  if (!python.reader && !open_reader(process)) return reading_.miss(process.pid, python, time_since_boot());
  python.is_stopped = stat->is_stopped();
  // One rank that is stopped holds up the others. When all are, the job is suspended.
  const bool is_suspended = python.is_stopped && std::ranges::all_of(processes_, [](const auto& other) {
                              return !other->python || other->python->is_stopped ||
                                     !has_role(*other->python->member, ThreadRole::kMain);
                            });
  if (is_suspended) {
    for (const auto& other : processes_) {
      if (!other->python) continue;
      other->python->unsampled_since = time_since_boot();
      other->python->threads_sampled.reset();
      tally_.end_from({other->pid}, other->python->unsampled_since);
    }
    return;
  }
  const PythonStatus status = reading_.sample(process.pid, python, *stat, with_threads);
  has_sampled_ |= python.sampled_as.has_value();
  if (status == PythonStatus::kUnknownVersion) {
    python.is_unreadable = true;
    if (!problem_) problem_ = python.reader->problem();
  } else if (status == PythonStatus::kGone) {
    forget_python(process, time_since_boot());
  }
}

void JobStacks::take_turns() {
  const Millis now = time_since_boot();
  const double of_threads = Turns::of_threads(now - last_round_.value_or(now));
  const auto has_come = [](double& turn, double step) {
    turn += step;
    if (turn < 1) return false;
    turn -= std::floor(turn);
    return true;
  };
  for (const auto& process : processes_) {
    if (!process->python || has_given_up_) continue;
    PythonRun& python = *process->python;
    const JobMember& member = *python.member;
    const bool has_new_part = python.sampled_as && python.sampled_as != member.part;
    const bool is_urgent = exits_.is_urgent() && can_end_job(member);
    if (!has_come(python.turn, is_urgent ? 1 : turns_.of(member)) && !has_new_part) continue;
    sample(*process, has_role(member, ThreadRole::kMain) && has_come(python.turn_of_threads, of_threads));
    if (process->is_gone) forget_python(*process, time_since_boot());
    if (process->python && !process->python->keeps_reader) process->python->reader.reset();
  }
}

void JobStacks::survey(Millis now) {
  admit_new(now);
  std::vector<JobMember*> members;
  for (const auto& process : processes_) {
    if (!process->is_gone) look_at(*process, now);
    if (process->is_gone) {
      forget_python(*process, now);
      by_pid_.erase(process->pid);
    }
    if (process->python) members.push_back(process->python->member.get());
  }
  std::erase_if(processes_, [](const auto& process) { return process->is_gone; });
  assign_roles(members, now);
  turns_ = Turns(members);
  has_python_ = !members.empty();
  last_survey_ = now;
  for (const auto& process : processes_) {
    PythonRun* python = process->python.get();
    if (!python || python->sampled_as || python->is_unreadable ||
        !has_role(*python->member, ThreadRole::kLoader))
      continue;
    if (!std::exchange(python->is_awaited, true))
      tally_.await_worker(process->pid, python->member->part->rank, python->unsampled_since);
  }
}

void JobStacks::sample_round() {
  constexpr Millis kBetweenSurveys = 50;
  const Millis now = time_since_boot();
  tally_.begin_round(now);
  if (!has_python_ || now - *last_survey_ >= kBetweenSurveys) survey(now);
  take_turns();
  last_round_ = now;
}

}  // namespace fw
