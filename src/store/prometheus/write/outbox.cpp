#include "store/prometheus/write/outbox.h"

#include <unistd.h>
#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <map>
#include <mutex>
#include <thread>

#include "core/base/text.h"
#include "core/job/job.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "os/process/process.h"
#include "store/prometheus/write/delivery.h"

namespace fw {
namespace {

constexpr std::string_view kSamples = ".samples", kRecords = ".records";
constexpr Millis kFirstPause = 250, kSlowestPause = 30 * kSecond;
// A sample from the future would make Prometheus refuse everyone's present ones.
constexpr Millis kToleratedLead = 5 * kMinute;
constexpr double kHeldWithoutSpool = 8 << 20;

bool is_batch(std::string_view name) {
  return is_digit(name[0]) && (name.ends_with(kSamples) || name.ends_with(kRecords));
}
Millis time_of(std::string_view name) { return parse_integer(name.substr(0, name.find('-'))).value_or(0); }

bool is_abandoned(const std::string& folder) {
  const Liveness owner = process_liveness(read_file(folder + "/owner").value_or(""));
  return owner == Liveness::kGone ||
         (owner == Liveness::kCannotTell &&
          wall_time() - file_status(folder).value_or(FileStatus{}).modified > kHour);
}

}  // namespace

struct Outbox::State {
  struct Batch {
    double size = 0;
    std::string unsaved;  // When the disk would not take it.
  };

  State(EngineOptions engine, std::string own_folder, MessageCallback callback)
      : options(std::move(engine)), folder(std::move(own_folder)), on_message(std::move(callback)) {}

  EngineOptions options;
  std::string folder, writer = make_job_id(random_bits());
  MessageCallback on_message;
  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::string, Batch> queue;  // Names sort by time.
  Health health;
  double unsaved_bytes = 0;
  std::uint64_t serial = 0, failures = 0;
  bool is_hurried = false, is_ready = false, is_temporary = false;
  Millis last_told_of_loss = -kForever, newest = 0;
  std::optional<Millis> server_ahead_by;  // The thread's.

  std::string path_of(const std::string& name) const { return folder + "/" + name; }

  void enlist(const std::string& name, const Batch& batch) {
    const auto [entry, is_new] = queue.try_emplace(name, batch);
    health.bytes += is_new ? entry->second.size : 0;
    unsaved_bytes += is_new ? static_cast<double>(entry->second.unsaved.size()) : 0;
  }

  void forget(const std::string& name) {
    const auto entry = queue.find(name);
    if (entry == queue.end()) return;
    std::remove(path_of(name).c_str());
    health.bytes -= entry->second.size;
    unsaved_bytes -= static_cast<double>(entry->second.unsaved.size());
    queue.erase(entry);
  }

  void count_loss(const std::string& cause) {
    ++health.dropped;
    if (time_since_boot() - last_told_of_loss < kHour) return;
    last_told_of_loss = time_since_boot();
    on_message("remote write dropped a batch: " + cause);
  }

  void add(const WriteRequest& request, std::string_view suffix) {
    std::string body = request.compressed();
    newest = std::max(newest, request.newest());
    const std::string name = fmt::format("{:015}-{}-{:09}{}", newest, writer, serial++, suffix);
    const bool is_saved = !folder.empty() && replace_file(path_of(name), body, Durability::kCacheOnly);
    const std::lock_guard lock(mutex);
    enlist(name, {static_cast<double>(body.size()), is_saved ? "" : std::move(body)});
    while (!queue.empty() && (health.bytes > options.largest_spool || unsaved_bytes > kHeldWithoutSpool)) {
      const auto oldest = std::find_if(queue.begin(), queue.end(),
                                       [](const auto& entry) { return entry.first.ends_with(kSamples); });
      forget(std::string((oldest == queue.end() ? queue.begin() : oldest)->first));
      count_loss(is_saved ? "the spool is full" : "the spool cannot be written");
    }
  }

  void take_over_from(const std::string& other) {
    // Only one of us can rename it.
    const std::string taken = path_of("taken");
    if (other == folder || !is_abandoned(other) || std::rename(other.c_str(), taken.c_str()) != 0) return;
    for (const std::string& from : {taken, taken + "/taken"}) {
      for (const std::string& name : list_directory(from).value_or({})) {
        if (is_batch(name)) std::rename(fmt::format("{}/{}", from, name).c_str(), path_of(name).c_str());
      }
    }
    static_cast<void>(remove_tree(taken));
  }

  void find_earlier_batches(bool takes_over) {
    const std::string parent = folder.substr(0, folder.rfind('/'));
    for (const std::string& name : takes_over ? list_subfolders(parent) : std::vector<std::string>())
      take_over_from(fmt::format("{}/{}", parent, name));
    for (const std::string& name : list_directory(folder).value_or({})) {
      const std::lock_guard lock(mutex);
      if (const auto status = is_batch(name) ? file_status(path_of(name)) : std::nullopt)
        enlist(name, {static_cast<double>(status->size)});
    }
  }

  Delivery post(std::string_view body) {
    Delivery delivery = deliver(options, body);
    if (delivery.server_time) server_ahead_by = *delivery.server_time - wall_time();
    return delivery;
  }

  Delivery send(const std::string& name, const std::string& unsaved) {
    const auto is_early = [&] {
      return time_of(name) > wall_time() + server_ahead_by.value_or(0) + kToleratedLead;
    };
    if (!server_ahead_by || is_early()) {
      // An empty request tells the engine's time.
      if (Delivery probe = post(WriteRequest().compressed()); probe.outcome == Delivery::Outcome::kTryAgain)
        return probe;
      server_ahead_by = server_ahead_by.value_or(0);
    }
    if (is_early())
      return {.cause = fmt::format("this machine's clock is {} ahead of the engine's",
                                   format_duration(time_of(name) - wall_time() - *server_ahead_by))};
    const auto body = unsaved.empty() ? read_file(path_of(name)) : Result(unsaved);
    return body ? post(*body) : Delivery{Delivery::Outcome::kNever, body.error().message};
  }

  [[noreturn]] void work(bool takes_over) {
    find_earlier_batches(takes_over);
    std::unique_lock lock(mutex);
    is_ready = true;
    for (Millis pause = kFirstPause;;) {
      changed.notify_all();
      changed.wait(lock, [&] { return !queue.empty(); });
      const auto [name, batch] = *queue.begin();
      is_hurried = false;
      lock.unlock();
      const Delivery delivery = send(name, batch.unsaved);
      lock.lock();
      const bool is_up = delivery.outcome != Delivery::Outcome::kTryAgain;
      if (std::exchange(health.engine_is_up, is_up) != is_up)
        on_message(is_up ? "remote write works again"
                         : fmt::format("remote write failed: {}. Samples wait in {}", delivery.cause,
                                       folder.empty() ? "memory" : printable(folder)));
      if (delivery.outcome == Delivery::Outcome::kNever && queue.contains(name)) count_loss(delivery.cause);
      if (is_up) {
        forget(name);
        pause = kFirstPause;
        continue;
      }
      ++failures;
      changed.notify_all();
      // Thousands of nodes must not all come back at one moment.
      const Millis wait =
          std::min(kSlowestPause,
                   delivery.retry_after.value_or(pause / 2 + static_cast<Millis>(random_bits() % pause)));
      changed.wait_for(lock, std::chrono::milliseconds(std::max(wait, kFirstPause / 2)),
                       [&] { return is_hurried; });
      pause = std::min(kSlowestPause, pause * 2);
    }
  }
};

Outbox::Outbox(std::shared_ptr<State> state, bool takes_over) : state_(std::move(state)) {
  std::thread([shared = state_, takes_over] { shared->work(takes_over); }).detach();
}

Outbox::Outbox(EngineOptions options, std::string folder, MessageCallback on_message)
    : Outbox(std::make_shared<State>(std::move(options), std::move(folder), std::move(on_message)),
             /*takes_over=*/false) {}

Outbox Outbox::of_this_process(const EngineOptions& options, MessageCallback on_message) {
  auto state = std::make_shared<State>(options, "", std::move(on_message));
  const std::string folder =
      fmt::format("{}/{:016x}/{}", options.spool_folder,
                  stable_hash(options.write_url->authority() + options.write_url->target + options.tenant),
                  state->writer);
  state->is_temporary = !options.spool_folder.empty() && make_directories(folder) &&
                        replace_file(folder + "/owner", process_identity(::getpid()), Durability::kCacheOnly);
  if (state->is_temporary) state->folder = folder;
  return {state, state->is_temporary};
}

void Outbox::seal() {
  // A job's end follows its last samples.
  if (samples.samples() > 0) state_->add(std::exchange(samples, {}), kSamples);
  if (records.samples() > 0) state_->add(std::exchange(records, {}), kRecords);
  state_->changed.notify_all();
}

void Outbox::flush(Millis patience) {
  seal();
  std::unique_lock lock(state_->mutex);
  state_->is_hurried = true;
  state_->changed.notify_all();
  const auto is_done = [&] { return state_->is_ready && state_->queue.empty(); };
  state_->changed.wait_for(lock, std::chrono::milliseconds(patience),
                           [&, before = state_->failures] { return is_done() || state_->failures > before; });
  if (is_done() && state_->is_temporary) static_cast<void>(remove_tree(state_->folder));
}

Outbox::Health Outbox::health() const {
  const std::lock_guard lock(state_->mutex);
  Health health = state_->health;
  health.waiting = static_cast<double>(state_->queue.size());
  return health;
}

const EngineOptions& Outbox::options() const { return state_->options; }

}  // namespace fw
