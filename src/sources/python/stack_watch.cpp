#include "sources/python/stack_watch.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <new>
#include <random>
#include <system_error>
#include <thread>
#include <utility>

#include "core/code/stack_notes.h"
#include "core/job/document.h"
#include "os/process/process.h"
#include "os/process/task_limit.h"
#include "sources/python/job_stacks.h"
#include "sources/python/memory_access.h"
#include "sources/python/stack_pace.h"

namespace fw {
namespace {

// An agent has a watch for each job, and they share one budget.
std::atomic<std::size_t> running_watches = 0, watches_with_python = 0;

class CountedIn {
 public:
  explicit CountedIn(std::atomic<std::size_t>& count) : count_(count) { ++count_; }
  CountedIn(const CountedIn&) = delete;
  CountedIn& operator=(const CountedIn&) = delete;
  ~CountedIn() { --count_; }

 private:
  std::atomic<std::size_t>& count_;
};

// The share of a core that this process's other threads have taken in the last seconds.
class RestOfRecorder {
 public:
  double share(double own_seconds, Millis now) {
    constexpr double kMemory = 3 * kSecond;
    if (time_ && now - *time_ < kSecond) return share_;
    timespec all{};
    ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    const double seconds =
        static_cast<double>(all.tv_sec) + static_cast<double>(all.tv_nsec) / 1e9 - own_seconds;
    const Millis length = now - time_.value_or(now);
    if (length > 0)
      share_ = std::lerp(share_, (seconds - seconds_) / to_seconds(length),
                         std::min(1.0, static_cast<double>(length) / kMemory));
    seconds_ = seconds;
    time_ = now;
    return share_;
  }

 private:
  std::optional<Millis> time_;
  double seconds_ = 0, share_ = 0;
};

// Where the job fills every core, a sampler that waits for one runs when the job sleeps, and sees too much
// sleep. From Linux 6.12 on, a thread that asks for short turns gets them sooner, and no more time for it.
void ask_for_short_turns() {
  constexpr std::uint64_t kShortestNanos = 100'000;
  struct {
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
      attributes.policy != SCHED_OTHER)
    return;
  attributes.runtime = kShortestNanos;
  ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

struct StackWatch::Shared {
  StackTally tally{time_since_boot()};
  OpenMemory open_as_ancestor;
  std::string host_root;

  std::mutex mutex;  // For the rest.
  std::condition_variable stopping;
  std::optional<ProcessScope> new_scope;
  std::optional<std::string> problem;
  std::optional<ProgramError> error;
  double allowance = 1;
  bool is_stopped = false, has_seen_python = false, has_sampled = false;

  void sample_until_stopped() {
    const CountedIn running(running_watches);
    ask_for_short_turns();
    JobStacks job(tally, open_as_ancestor ? open_as_ancestor : open_memory,
                  yama_refusal(host_root, open_as_ancestor != nullptr));
    StackPace pace(time_since_boot());
    std::minstd_rand random(random_bits());
    std::optional<Millis> first_python;
    std::optional<CountedIn> with_python;
    RestOfRecorder rest;
    double spent = thread_cpu_seconds();
    std::unique_lock lock(mutex);
    while (!is_stopped && !job.has_given_up()) {
      if (new_scope) job.follow(*std::exchange(new_scope, std::nullopt));
      lock.unlock();
      job.sample_round();
      const Millis now = time_since_boot();
      if (job.has_python() && !first_python) first_python = now;
      if (job.has_python() && !with_python) with_python.emplace(watches_with_python);
      if (!job.has_python()) with_python.reset();
      const double before = std::exchange(spent, thread_cpu_seconds());
      lock.lock();
      problem = job.problem();
      error = job.exits().cause();
      has_seen_python |= job.has_python();
      has_sampled = job.has_sampled();
      const auto sharers = static_cast<double>(with_python ? watches_with_python : running_watches);
      // At uneven times, or it could fall in step with the job's loop.
      double wait = std::uniform_real_distribution(0.5, 1.5)(random) *
                    pace.after_round({job.processes(), with_python ? first_python : std::nullopt, allowance,
                                      sharers, rest.share(spent, now)},
                                     spent - before, now);
      constexpr double kInAHurry = 15;
      if (job.exits().is_urgent()) wait = std::min(wait, kInAHurry);
      tally.expect_round(now + std::llround(wait));
      stopping.wait_for(lock, std::chrono::duration<double, std::milli>(wait), [&] { return is_stopped; });
    }
  }
};

bool is_sampling_stacks() { return watches_with_python > 0; }

StackWatch::StackWatch(const StackOptions& options, std::string host_root, Labels labels, Millis start)
    : shared_(std::make_shared<Shared>()), labels_(std::move(labels)), last_tick_(start) {
  shared_->open_as_ancestor = options.open_as_ancestor;
  shared_->host_root = std::move(host_root);
  if (options.choice == StackOptions::Choice::kOn) return;
  shared_->problem = "Reading stacks was turned off.";
  has_started_ = true;
}

StackWatch::~StackWatch() {
  const std::lock_guard lock(shared_->mutex);
  shared_->is_stopped = true;
  shared_->stopping.notify_one();
}

void StackWatch::follow(ProcessScope scope) {
  constexpr std::size_t kWatchesPerSpareThread = 32;  // Half of what the limit allows.
  constexpr const char* kNoThread = "The limit on processes leaves no room for the thread that reads stacks.";
  const std::lock_guard lock(shared_->mutex);
  shared_->new_scope = std::move(scope);
  if (std::exchange(has_started_, true)) return;
  if (running_watches / kWatchesPerSpareThread >= spare_threads()) {
    shared_->problem = kNoThread;
    return;
  }
  try {
    std::thread([shared = shared_] {
      try {
        shared->sample_until_stopped();
      } catch (const std::bad_alloc&) {
        const std::lock_guard failed(shared->mutex);
        shared->problem = "The recorder had no memory left for reading stacks.";
      }
    }).detach();
  } catch (const std::system_error&) {
    shared_->problem = kNoThread;
  }
}

void StackWatch::take(const SampleRequest& request, Tick& tick) {
  if (request.time > last_tick_ && (request.interval > 0 || request.ending)) {
    const TimeRange time{std::exchange(last_tick_, request.time), request.time};
    if (auto profile = shared_->tally.take(time_since_boot(), time, tick.losses)) {
      profile->node = label_value(labels_, label::kNode);
      tick.stacks.push_back(std::move(profile));
    }
  }
  const std::lock_guard lock(shared_->mutex);
  // As for every costly reading, whoever asks for more than a sample a second gets a larger budget.
  if (request.interval > 0) shared_->allowance = std::max(1.0, 1 / to_seconds(request.interval));
  std::optional<std::string> reason = shared_->problem;
  if (!reason && request.ending && !shared_->has_sampled)
    reason = shared_->has_seen_python
                 ? "No stack of the job's Python program could be read before it ended."
                 : "No Python program was seen in the job, and only Python's stacks are read.";
  if (reason && !std::exchange(has_told_, true))
    tick.documents.push_back(to_document(StacksUnavailable{labels_, *reason}));
  if (!request.ending) return;
  if (shared_->error && !request.ending->succeeded()) tick.documents.push_back(to_document(*shared_->error));
  shared_->is_stopped = true;
  shared_->stopping.notify_one();
}

}  // namespace fw
