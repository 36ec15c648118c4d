#include "record/sampling/sampler.h"

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/hardware/outage.h"
#include "core/metrics/series.h"

namespace fw {

struct Sampler::Shared {
  std::mutex mutex;
  std::condition_variable answered;
  int awaited = 0;  // Workers that were asked in this round and have not answered.
  std::uint64_t round = 0;
  bool has_news = false;  // All have answered, or one has found another source.
};

// All but `source` is guarded by the shared mutex.
struct Sampler::Worker {
  std::unique_ptr<Source> source;
  std::string name;
  Labels subject;
  std::optional<Readings> answer;
  std::optional<Millis> busy_since;
  Millis last_stamp = -kForever, rest_until = 0, look_again = kForever;
  std::uint64_t round = 0;
  bool retired = false, stalled = false, has_answered = false, is_between_ticks = false;

  bool is_due(const SampleRequest& request) const {
    return !busy_since && (request.is_between_ticks ? request.time >= look_again
                                                    : request.time >= rest_until || request.ending);
  }

  void serve(Shared& shared, Readings readings) {
    try {
      source->sample(readings);
    } catch (const std::bad_alloc&) {
      readings = Readings(readings.request);
      ++readings.tick.losses[loss::kFailedRead];
    }
    std::unique_lock lock(shared.mutex);
    const bool is_news = round == shared.round && (--shared.awaited == 0 || !readings.discovered.empty());
    shared.has_news |= is_news;
    const bool is_extra = readings.request.is_between_ticks;
    if (!is_extra) last_stamp = readings.request.time;
    answer = std::move(readings);
    lock.unlock();
    if (is_news || is_extra) shared.answered.notify_one();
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
  for (auto& worker : workers_) dismiss(std::move(worker));
  threads_.run_in_turn();
}

// Closing a source can block too.
void Sampler::dismiss(std::shared_ptr<Worker> worker) {
  threads_.add([held = std::move(worker)] {});
}

void Sampler::adopt(std::unique_ptr<Source> source) {
  auto worker = std::make_shared<Worker>();
  worker->name = source->name();
  worker->subject = source->subject();
  // Several read the node, and each stalls and recovers by itself.
  if (!is_of_driver(worker->subject)) worker->subject[label::kCollector] = worker->name;
  worker->source = std::move(source);
  workers_.push_back(std::move(worker));
}

void Sampler::collect(Worker& worker, Tick& tick, std::vector<std::unique_ptr<Source>>& discovered) {
  if (!worker.answer) return;
  Readings readings = std::move(*std::exchange(worker.answer, {}));
  move_to_end(readings.tick.batches, tick.batches);
  move_to_end(readings.tick.events, tick.events);
  move_to_end(readings.tick.documents, tick.documents);
  move_to_end(readings.tick.gpu_processes, tick.gpu_processes);
  move_to_end(readings.tick.stacks, tick.stacks);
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
  worker.look_again = readings.look_again;
  worker.retired = readings.source_is_done;
}

void Sampler::note_if_stalled(Worker& worker, const SampleRequest& request, Tick& tick) const {
  constexpr Millis kSoonest = 2 * kSecond, kLatest = 30 * kSecond, kAtEnd = 1500;
  const Millis limit =
      request.ending ? kAtEnd : std::clamp(kGapIntervals * request.interval, kSoonest, kLatest);
  if (!worker.busy_since || worker.stalled || clock_.now() - *worker.busy_since < limit) return;
  worker.stalled = true;
  tick.events.push_back({.time = *worker.busy_since,
                         .kind = event_kind::kSourceStalled,
                         .labels = worker.subject,
                         .text = fmt::format("Reading {} stalled", worker.name)});
}

void Sampler::ask(const std::shared_ptr<Worker>& worker, SampleRequest question) {
  question.time = std::max(question.time, worker->last_stamp + 1);
  worker->busy_since = question.time;
  worker->round = shared_->round;
  worker->is_between_ticks = question.is_between_ticks;
  worker->look_again = kForever;
  ++shared_->awaited;
  threads_.add([worker, shared = shared_, question = std::move(question), clock = clock_] {
    worker->serve(*shared, Readings(question, clock));
  });
}

Tick Sampler::sample(const SampleRequest& request, Millis patience) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kPatienceInLine = std::chrono::milliseconds(3);
  const auto deadline = Clock::now() + std::chrono::milliseconds(patience);
  const auto has_news = [&] { return std::exchange(shared_->has_news, false); };
  std::unique_lock lock(shared_->mutex);
  // A turn between ticks that has run over must not cost the last sample.
  const auto is_in_turn = [](const auto& worker) {
    return worker->busy_since && worker->is_between_ticks && !worker->answer;
  };
  if (request.ending)
    shared_->answered.wait_for(lock, std::chrono::milliseconds(patience / 4),
                               [&] { return std::none_of(workers_.begin(), workers_.end(), is_in_turn); });
  const std::uint64_t round = ++shared_->round;
  shared_->awaited = 0;
  Tick tick;
  for (bool timed_out = false;;) {
    std::vector<std::unique_ptr<Source>> discovered;
    for (auto& worker : workers_) {
      collect(*worker, tick, discovered);
      if (worker->retired) dismiss(std::move(worker));
    }
    std::erase(workers_, nullptr);
    for (auto& source : discovered) adopt(std::move(source));
    if (timed_out) break;
    SampleRequest question = request;
    // One found during the round is asked later than the rest, and its counters must say when.
    if (!discovered.empty()) question.time = std::max(request.time, clock_.now());
    for (const auto& worker : workers_) {
      if (worker->round != round && worker->is_due(request)) ask(worker, question);
    }
    const bool awaits_any = shared_->awaited > 0;
    lock.unlock();
    threads_.run_in_turn();
    lock.lock();
    if (!awaits_any) break;
    if (shared_->answered.wait_until(lock, std::min(deadline, Clock::now() + kPatienceInLine), has_news))
      continue;
    threads_.run_at_once();
    timed_out = !shared_->answered.wait_until(lock, deadline, has_news);
  }
  for (const auto& worker : workers_) {
    if (request.is_between_ticks) break;
    // After the last sample there is no tick for an answer to come with.
    if (worker->busy_since && (worker->round != round || request.ending)) ++tick.losses[loss::kSourceLate];
    note_if_stalled(*worker, request, tick);
  }
  ++shared_->round;
  xids_.settle(tick);
  untrue_.drop_from(tick);
  return tick;
}

Millis Sampler::next_look() const {
  const std::lock_guard lock(shared_->mutex);
  Millis next = kForever;
  for (const auto& worker : workers_) next = std::min(next, worker->look_again);
  return next;
}

bool Sampler::all_have_answered() const {
  const std::lock_guard lock(shared_->mutex);
  return std::all_of(workers_.begin(), workers_.end(),
                     [](const auto& worker) { return !worker->busy_since || worker->has_answered; });
}

}  // namespace fw
