#include "features/alerts/delivery/dispatcher.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "features/alerts/delivery/alert_state.h"
#include "os/files/files.h"
#include "os/process/clock.h"

namespace fw {

using Told = AlertState::Told;
using Entry = AlertState::Entry;

namespace {

bool is_fault(const Alert& alert) { return alert.leaves_node_unfit && alert.last_event; }

}  // namespace

// All is guarded by the mutex, which is not held while sending.
struct Dispatcher::Shared {
  struct ChannelQueue {
    AlertChannel channel;
    Millis retry_at = 0, delay = 0, repeated_at = 0;
    bool has_thread = false;
  };

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<ChannelQueue> queues;
  AlertState state;
  std::string state_file;
  MessageCallback on_message;
  bool is_closed = false, has_save_failed = false;
  int sending = 0;

  void save() {
    if (state_file.empty()) return;
    const auto saved = replace_file(state_file, state.encode(), Durability::kSynced);
    if (!saved && !has_save_failed)
      on_message(saved.error().message + ". After a restart, alerts may be told again");
    has_save_failed = !saved;
  }

  // Those of one rule and job that the channel has yet to hear of. Firing goes before resolving.
  std::vector<Entry*> due(const ChannelQueue& queue, Millis now) {
    std::vector<Entry*> found;
    const std::string& name = queue.channel.name;
    const Entry* oldest = nullptr;
    const auto is_due = [&](Entry& entry) {
      return entry.told[name] == Told::kNothing ||
             (entry.told[name] == Told::kFiring && !entry.alert.is_firing(now));
    };
    for (auto& [identity, entry] : state.entries) {
      if (is_due(entry) && (!oldest || entry.alert.start < oldest->alert.start)) oldest = &entry;
    }
    for (auto& [identity, entry] : state.entries) {
      const Alert& alert = entry.alert;
      if (oldest && is_due(entry) && alert.rule == oldest->alert.rule && alert.job == oldest->alert.job &&
          alert.user == oldest->alert.user && entry.told[name] == oldest->told.at(name) &&
          alert.start <= oldest->alert.end.value_or(kForever))
        found.push_back(&entry);
    }
    return found;
  }

  Result<void> send(ChannelQueue& queue, const Notice& notice, std::unique_lock<std::mutex>& lock) {
    ++sending;
    if (!queue.channel.is_instant) lock.unlock();
    auto sent = queue.channel.send(notice);
    if (!queue.channel.is_instant) lock.lock();
    --sending;
    if (is_closed) return sent;
    const bool will_retry = !sent && !sent.error().is_usage();
    if (!sent && (queue.delay == 0 || !will_retry))
      on_message(fmt::format("{}: {}{}", queue.channel.name, sent.error().message,
                             will_retry ? ". It will be tried again" : ""));
    queue.delay = will_retry ? std::clamp(2 * queue.delay, kSecond / 2, kMinute) : 0;
    queue.retry_at = time_since_boot() + queue.delay;
    return will_retry ? sent : Result<void>();
  }

  // What happened well before the first start may have been mended by hand, with no trace.
  bool predates_us(const Alert& alert) const {
    constexpr Millis kStillNews = 10 * kMinute;
    return alert.last_event && *alert.last_event < state.since - kStillNews;
  }

  // Returns whether something was delivered.
  bool deliver(ChannelQueue& queue, std::unique_lock<std::mutex>& lock) {
    Notice notice{.now = wall_time()};
    const std::vector<Entry*> entries =
        time_since_boot() < queue.retry_at ? std::vector<Entry*>() : due(queue, notice.now);
    if (entries.empty()) return false;
    notice.is_resolved = entries[0]->told[queue.channel.name] == Told::kFiring;
    for (const Entry* entry : entries)
      notice.alerts.emplace_back(entry->alert).leaves_node_unfit &= !predates_us(entry->alert);
    if (!send(queue, notice, lock)) return false;
    for (Entry* entry : entries)
      entry->told[queue.channel.name] = notice.is_resolved ? Told::kResolution : Told::kFiring;
    save();
    changed.notify_all();
    return true;
  }

  void repeat(ChannelQueue& queue, std::unique_lock<std::mutex>& lock) {
    Notice notice{.now = wall_time()};
    if (queue.channel.repeat == 0 ||
        time_since_boot() < std::max(queue.retry_at, queue.repeated_at + queue.channel.repeat))
      return;
    for (const auto& [identity, entry] : state.entries) {
      if (entry.alert.is_firing(notice.now)) notice.alerts.push_back(entry.alert);
    }
    if (notice.alerts.empty() || send(queue, notice, lock)) queue.repeated_at = time_since_boot();
  }

  void serve(ChannelQueue& queue) {
    std::unique_lock lock(mutex);
    while (!is_closed) {
      if (deliver(queue, lock)) continue;
      repeat(queue, lock);
      changed.wait_for(lock, std::chrono::milliseconds(queue.delay > 0 ? kSecond / 2 : 10 * kSecond));
    }
  }

  // Returns whether it is news.
  bool take(const Alert& alert) {
    const std::string identity = alert.identity();
    const auto [first, last] = state.entries.equal_range(identity);
    for (auto one = first; one != last; ++one) {
      Alert& known = one->second.alert;
      if (alert.start > known.end.value_or(kForever) || alert.end.value_or(kForever) < known.start) continue;
      // An event's alert may last longer than was first thought, which is not worth a write each time.
      const bool has_resolved = !known.end && alert.end;
      // The node may have been put back in service since the last such fault.
      const bool has_recurred = alert.leaves_node_unfit && known.last_event &&
                                alert.last_event > known.last_event &&
                                one->second.told.contains(kDrainChannel);
      if (has_recurred) one->second.told[kDrainChannel] = Told::kNothing;
      known.end = std::max(known.end, alert.end);
      known.last_event = std::max(known.last_event, alert.last_event);
      if (has_resolved) known.why_ended = alert.why_ended;
      return has_resolved || has_recurred;
    }
    if (alert.end.value_or(kForever) < std::max(state.since, wall_time() - kDay / 2)) return false;
    state.entries.emplace(identity, Entry{alert});
    return true;
  }
};

Dispatcher::Dispatcher(std::vector<AlertChannel> channels, std::string state_file, MessageCallback on_message)
    : shared_(std::make_shared<Shared>()) {
  const auto loaded = AlertState::load(state_file, wall_time());
  if (!loaded) on_message(loaded.error().message + ". Alerts that still fire will be told again");
  shared_->state = loaded.value_or({wall_time()});
  shared_->state_file = std::move(state_file);
  shared_->on_message = std::move(on_message);
  for (AlertChannel& channel : channels) {
    // A new channel is not told of what is over.
    for (auto& [identity, entry] : shared_->state.entries)
      entry.told.try_emplace(channel.name,
                             entry.alert.is_firing(wall_time()) ? Told::kNothing : Told::kResolution);
    shared_->queues.push_back({std::move(channel)});
  }
  shared_->save();
  update({});
}

Dispatcher::~Dispatcher() {
  const std::lock_guard lock(shared_->mutex);
  shared_->is_closed = true;
  shared_->changed.notify_all();
}

void Dispatcher::update(const std::vector<Alert>& alerts) {
  constexpr Millis kGivenUp = 2 * kDay, kFaultKept = 14 * kDay;
  std::unique_lock lock(shared_->mutex);
  auto& entries = shared_->state.entries;
  bool has_news = false;
  for (const Alert& alert : alerts) has_news |= shared_->take(alert);
  if (shared_->sending == 0)
    std::erase_if(entries, [now = wall_time()](const auto& one) {
      const Alert& alert = one.second.alert;
      return alert.end.value_or(kForever) < now - (is_fault(alert) ? kFaultKept : kGivenUp);
    });
  for (auto& [identity, entry] : entries) {
    for (const Shared::ChannelQueue& queue : shared_->queues)
      entry.told.try_emplace(queue.channel.name, Told::kNothing);
    if (entry.alert.end.value_or(kForever) >= wall_time() - kGivenUp) continue;
    for (auto& [channel, told] : entry.told) told = Told::kResolution;
  }
  if (has_news) shared_->save();
  for (Shared::ChannelQueue& queue : shared_->queues) {
    while (queue.channel.is_instant && shared_->deliver(queue, lock)) {
    }
    if (queue.channel.is_instant || queue.has_thread || entries.empty()) continue;
    try {
      std::thread([shared = shared_, &queue] { shared->serve(queue); }).detach();
      queue.has_thread = true;
    } catch (const std::system_error&) {
      return;  // At a limit on threads. The next update tries again.
    }
  }
  if (has_news) shared_->changed.notify_all();
}

std::vector<Alert> Dispatcher::firing() const {
  const std::lock_guard lock(shared_->mutex);
  std::vector<Alert> alerts;
  for (const auto& [identity, entry] : shared_->state.entries) {
    if (entry.alert.is_firing(wall_time())) alerts.push_back(entry.alert);
  }
  return alerts;
}

std::vector<Alert> Dispatcher::firing_or_unfit() const {
  const std::lock_guard lock(shared_->mutex);
  std::vector<Alert> alerts;
  for (const auto& [identity, entry] : shared_->state.entries) {
    if (entry.alert.is_firing(wall_time()) || is_fault(entry.alert)) alerts.push_back(entry.alert);
  }
  return alerts;
}

bool Dispatcher::flush(Millis patience) {
  update({});
  std::unique_lock lock(shared_->mutex);
  shared_->changed.notify_all();
  return shared_->changed.wait_for(lock, std::chrono::milliseconds(patience), [&] {
    return std::all_of(
        shared_->queues.begin(), shared_->queues.end(),
        [&](const Shared::ChannelQueue& queue) { return shared_->due(queue, wall_time()).empty(); });
  });
}

}  // namespace fw
