#include "record/sampler.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "core/series.h"

namespace fw {

struct Sampler::Shared {
  std::mutex mutex;
  std::condition_variable answered;
  int awaited = 0;  // Workers that were asked in this round and have not answered.
  std::uint64_t round = 0;
};

// All but `source` is guarded by the shared mutex.
struct Sampler::Worker {
  std::unique_ptr<Source> source;
  std::string name;
  Labels subject;
  std::condition_variable asked;
  std::optional<Occasion> question;
  std::optional<Readings> answer;
  std::optional<Millis> busy_since;
  Millis last_stamp = -kForever, rest_until = 0;
  std::uint64_t round = 0;
  bool retired = false, stalled = false, has_answered = false;

  void serve(Shared& shared, SteadyWallClock clock) {
    std::unique_lock lock(shared.mutex);
    while (true) {
      asked.wait(lock, [&] { return question || retired; });
      if (retired) return;
      Readings readings(*std::exchange(question, {}), clock);
      lock.unlock();
      source->sample(readings);
      lock.lock();
      if (round == shared.round && (--shared.awaited == 0 || !readings.discovered.empty()))
        shared.answered.notify_one();
      last_stamp = readings.occasion.time;
      answer = std::move(readings);
    }
  }
};

namespace {

template <class T>
void move_to_end(std::vector<T>& from, std::vector<T>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

}  // namespace

Sampler::Sampler(std::vector<std::unique_ptr<Source>> sources, SteadyWallClock clock)
    : clock_(clock), shared_(std::make_shared<Shared>()) {
  for (auto& source : sources) adopt(std::move(source));
}

Sampler::~Sampler() {
  const std::lock_guard lock(shared_->mutex);
  for (const auto& worker : workers_) {
    worker->retired = true;
    worker->asked.notify_one();
  }
}

void Sampler::adopt(std::unique_ptr<Source> source) {
  auto worker = std::make_shared<Worker>();
  worker->name = source->name();
  worker->subject = source->subject();
  worker->source = std::move(source);
  try {
    std::thread([worker, shared = shared_, clock = clock_] { worker->serve(*shared, clock); }).detach();
  } catch (const std::system_error&) {
    // At a limit on threads. It is then reported like any source that does not answer.
    worker->busy_since = clock_.now();
  }
  workers_.push_back(std::move(worker));
}

void Sampler::collect(Worker& worker, Tick& tick, std::vector<std::unique_ptr<Source>>& discovered) {
  if (!worker.answer) return;
  Readings readings = std::move(*std::exchange(worker.answer, {}));
  move_to_end(readings.tick.batches, tick.batches);
  move_to_end(readings.tick.events, tick.events);
  move_to_end(readings.tick.documents, tick.documents);
  move_to_end(readings.tick.gpu_processes, tick.gpu_processes);
  move_to_end(readings.discovered, discovered);
  add_losses(tick.losses, readings.tick.losses);
  if (std::exchange(worker.stalled, false)) {
    tick.events.push_back({.time = clock_.now(),
                           .kind = event_kind::kSourceRecovered,
                           .labels = worker.subject,
                           .text = fmt::format("Reading {} works again", worker.name)});
  }
  worker.busy_since.reset();
  worker.has_answered = true;
  worker.rest_until = readings.rest_until;
  worker.retired = readings.source_is_done;
  if (worker.retired) worker.asked.notify_one();
}

void Sampler::note_if_stalled(Worker& worker, const Occasion& occasion, Tick& tick) const {
  constexpr Millis kLeast = 2 * kSecond, kMost = 30 * kSecond, kAtEnd = 1500;
  const Millis limit =
      occasion.ending ? kAtEnd : std::clamp(kGapIntervals * occasion.interval, kLeast, kMost);
  if (!worker.busy_since || worker.stalled || clock_.now() - *worker.busy_since < limit) return;
  worker.stalled = true;
  tick.events.push_back({.time = *worker.busy_since,
                         .kind = event_kind::kSourceStalled,
                         .labels = worker.subject,
                         .text = fmt::format("Reading {} stalled", worker.name)});
}

Tick Sampler::sample(const Occasion& occasion, Millis patience) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(patience);
  std::unique_lock lock(shared_->mutex);
  const std::uint64_t round = ++shared_->round;
  shared_->awaited = 0;
  Tick tick;
  for (bool timed_out = false;;) {
    std::vector<std::unique_ptr<Source>> discovered;
    for (const auto& worker : workers_) collect(*worker, tick, discovered);
    std::erase_if(workers_, [](const auto& worker) { return worker->retired; });
    for (auto& source : discovered) adopt(std::move(source));
    if (timed_out) break;
    for (const auto& worker : workers_) {
      if (worker->busy_since || worker->round == round ||
          (occasion.time < worker->rest_until && !occasion.ending))
        continue;
      worker->question = occasion;
      // One found during the round is asked later than the rest, and its counters must say when.
      if (!discovered.empty()) worker->question->time = std::max(occasion.time, clock_.now());
      worker->question->time = std::max(worker->question->time, worker->last_stamp + 1);
      worker->busy_since = worker->question->time;
      worker->round = round;
      ++shared_->awaited;
      worker->asked.notify_one();
    }
    if (shared_->awaited == 0) break;
    timed_out = shared_->answered.wait_until(lock, deadline) == std::cv_status::timeout;
  }
  for (const auto& worker : workers_) {
    if (worker->round != round && worker->busy_since) ++tick.losses[loss::kSourceLate];
    note_if_stalled(*worker, occasion, tick);
  }
  ++shared_->round;
  xids_.settle(tick);
  return tick;
}

bool Sampler::all_have_answered() const {
  const std::lock_guard lock(shared_->mutex);
  return std::all_of(workers_.begin(), workers_.end(),
                     [](const auto& worker) { return !worker->busy_since || worker->has_answered; });
}

}  // namespace fw
