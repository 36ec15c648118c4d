#include "record/agent/agent_status.h"

#include <algorithm>
#include <utility>

#include "core/hardware/driver_events.h"
#include "core/job/document.h"
#include "store/prometheus/agent_names.h"

namespace fw {
namespace {

constexpr const char *kStore = "the store", *kEngine = "the engine";

Labels series_labels(const Outage& outage) {
  Labels labels = outage.labels;
  labels["kind"] = outage.kind;
  return labels;
}

// An engine would hear of its own outage only when that is over.
bool is_sent(const Outage& outage) { return label_value(outage.labels, label::kCollector) != kEngine; }

}  // namespace

void AgentStatus::begin(Outage outage, bool ends_at_a_reading) {
  const auto known = std::find_if(open_.begin(), open_.end(), [&](const Open& open) {
    return open.outage.kind == outage.kind && open.outage.labels == outage.labels;
  });
  if (known != open_.end()) return;
  changed_.push_back(outage);
  open_.push_back({std::move(outage), ends_at_a_reading});
}

template <class Matches>
void AgentStatus::end(Millis now, Matches matches) {
  std::erase_if(open_, [&](const Open& open) {
    if (!matches(open)) return false;
    changed_.emplace_back(open.outage).until = now;
    return true;
  });
}

void AgentStatus::take(const Event& event) {
  Labels shown = event.labels;
  shown.insert({{"kind", event.kind},
                {"class", std::string(fault_class_name(event.fault_class))},
                {"code", event.code ? std::to_string(*event.code) : ""}});
  Millis& latest = events_[shown];
  latest = std::max(latest, event.time);
  // A driver that is slow to come back from an upgrade is no reason to drain.
  if (event.kind == event_kind::kDriverReleased) has_read_a_gpu_ = false;
  if (event.kind == event_kind::kGpuLost) lost_gpus_.insert(event.labels);
  if (event.kind == event_kind::kSourceStalled) begin(outage_of_stall(event), /*ends_at_a_reading=*/false);
  if (event.kind == event_kind::kSourceRecovered)
    end(event.time,
        [&](const Open& open) { return !open.ends_at_a_reading && open.outage.labels == event.labels; });
  // A lost GPU has its own alert.
  if (event.kind == event_kind::kDriverError && !lost_gpus_.contains(event.labels))
    begin({has_read_a_gpu_ ? outage_kind::kDriverFailing : outage_kind::kDriverUnavailable, event.labels,
           event.text, event.time},
          /*ends_at_a_reading=*/true);
}

void AgentStatus::take(const Batch& batch) {
  // We count the Xids ourselves, so that figure comes from a dead driver too.
  const auto is_from_driver = [](const Reading& reading) {
    return reading.metric != &Key("gpu_xid_errors").metric();
  };
  if (!is_gpu(batch.labels) || std::none_of(batch.readings.begin(), batch.readings.end(), is_from_driver))
    return;
  has_read_a_gpu_ = true;
  end(batch.time, [&](const Open& open) {
    const Labels& labels = open.outage.labels;
    return open.ends_at_a_reading && batch.time >= open.outage.since &&
           (!is_gpu(labels) || labels.at(label::kGpu) == batch.labels.at(label::kGpu));
  });
}

void AgentStatus::check_output(const char* name, bool is_up, Millis now) {
  const Labels labels = {{label::kNode, node_.name}, {label::kCollector, name}};
  if (is_up) return end(now, [&](const Open& open) { return open.outage.labels == labels; });
  begin({outage_kind::kStoreAbsent, labels, outage_text(outage_kind::kStoreAbsent, labels), now},
        /*ends_at_a_reading=*/false);
}

void AgentStatus::take(Tick& tick, Millis now) {
  if (now / kDay != heartbeat_ / kDay) {
    for (const Open& open : open_) changed_.push_back(open.outage);
  }
  heartbeat_ = std::max(now, heartbeat_ + 1);
  for (const Event& event : tick.events) take(event);
  for (const Batch& batch : tick.batches) take(batch);
  if (node_.spool) check_output(kStore, node_.spool->health().store_is_up, now);
  if (node_.outbox) check_output(kEngine, node_.outbox->health().engine_is_up, now);
  std::erase_if(events_, [&](const auto& entry) { return entry.second < now - kEventShownFor; });
  for (const Outage& outage : std::exchange(changed_, {})) {
    tick.documents.push_back(to_document(outage));
    const bool goes_on = std::any_of(open_.begin(), open_.end(), [&](const Open& open) {
      return series_labels(open.outage) == series_labels(outage);
    });
    if (node_.outbox && is_sent(outage) && outage.until && !goes_on)
      node_.outbox->samples.add_end(spell(engine_name::kOutageStart, series_labels(outage)), heartbeat_);
  }
  send_heartbeat();
}

void AgentStatus::forget_sources(Millis now) {
  end(now, [](const Open& open) { return open.outage.kind == outage_kind::kSourceStalled; });
  // Letting go of a driver that has hung does not mend it.
  for (Open& open : open_) open.ends_at_a_reading |= is_of_driver(open.outage.labels);
  lost_gpus_.clear();
  has_read_a_gpu_ = false;
}

std::string AgentStatus::spell(const char* name, Labels labels) const {
  labels.insert({{"__name__", name}, {label::kNode, node_.name}});
  labels.insert(node_.outbox->options().labels.begin(), node_.outbox->options().labels.end());
  return WriteRequest::encode_labels(labels);
}

void AgentStatus::send(const char* name, Labels labels, double value) const {
  const Point point{heartbeat_, value};
  if (node_.outbox) node_.outbox->samples.add(spell(name, std::move(labels)), {&point, 1});
}

void AgentStatus::send_heartbeat() const {
  send(engine_name::kHeartbeat, {}, to_seconds(heartbeat_));
  send(engine_name::kAgentInterval, {}, to_seconds(node_.interval));
  for (const Open& open : open_) {
    if (is_sent(open.outage))
      send(engine_name::kOutageStart, series_labels(open.outage), to_seconds(open.outage.since));
  }
}

void AgentStatus::tell(const std::vector<StatusSample>& samples) {
  if (std::exchange(told_at_, heartbeat_) == heartbeat_) return;
  for (const StatusSample& sample : samples) send(sample.name, sample.labels, sample.value);
}

void AgentStatus::stop() {
  if (!node_.outbox || heartbeat_ == 0) return;
  send(engine_name::kAgentStop, {}, to_seconds(heartbeat_));
  for (const Open& open : open_) {
    if (is_sent(open.outage))
      node_.outbox->samples.add_end(spell(engine_name::kOutageStart, series_labels(open.outage)),
                                    heartbeat_ + 1);
  }
}

void AgentStatus::describe(NodeSnapshot& snapshot) const {
  snapshot.interval = node_.interval;
  for (const Open& open : open_) snapshot.outage_starts[series_labels(open.outage)] = open.outage.since;
  for (const auto& [labels, time] : events_) snapshot.recent_events.push_back(labels);
}

}  // namespace fw
