#include "store/prometheus/engine_nodes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/text.h"
#include "core/hardware/driver_events.h"
#include "core/hardware/xid.h"
#include "store/prometheus/agent_names.h"
#include "store/prometheus/names.h"
#include "store/prometheus/promql.h"
#include "store/prometheus/read/series_reader.h"
#include "store/prometheus/status_series.h"

namespace fw {
namespace {

// Without what a scrape adds.
Labels subject_of(Labels labels) {
  using namespace label;
  std::erase_if(labels, [](const auto& entry) {
    return !is_one_of(entry.first, {kNode, kGpu, kUuid, kMig, kDriver, kCollector});
  });
  return labels;
}

// The series has all of an event but its words.
Event event_of(const Labels& labels, Millis time) {
  Event event{time, label_value(labels, "kind"), subject_of(labels),
              parse_integer(label_value(labels, "code")), parse_fault_class(label_value(labels, "class"))};
  if (event.kind == event_kind::kGpuRecovery && event.code)
    return recovery_event(recovery_action_numbered(static_cast<double>(*event.code)), time, event.labels);
  if (!is_xid(event) || !event.code) return event;
  if (event.kind == event_kind::kAmdgpu) return amdgpu_event(*event.code, time, event.labels);
  const auto is_fatal = event.fault_class == FaultClass::kUnknown
                            ? std::nullopt
                            : std::optional(event.fault_class == FaultClass::kHardware);
  event.text = event.kind == event_kind::kXid ? xid_event(*event.code, time, event.labels, is_fatal).text
                                              : sxid_event(*event.code, time, event.labels, is_fatal).text;
  return event;
}

class EngineNodes : public NodeStore {
 public:
  EngineNodes(EngineOptions options, Millis now) : engine_(std::move(options), now) {}

  Result<void> visit_nodes(Millis since, const Visitor& visit,
                           std::vector<std::string>& /*problems*/) override {
    // The heartbeats come first, so that the rest is no older.
    for (const auto& [name, time] : by_node("max", engine_name::kHeartbeat)) {
      if (time >= engine_.now() - kNodeRetiredAfter) nodes_[name] = {.name = name, .last_seen = time};
    }
    if (nodes_.empty()) return engine_.take_outcome();
    auto intervals = by_node("last", engine_name::kAgentInterval),
         stops = by_node("max", engine_name::kAgentStop);
    for (auto& [name, node] : nodes_) {
      node.interval = std::clamp<Millis>(intervals[name], 1, kHour);
      node.was_stopped = stops[name] >= node.last_seen - kRounding;
    }
    add_outages();
    add_events(since);
    if (auto outcome = engine_.take_outcome(); !outcome) return outcome;
    for (auto& [name, node] : nodes_) {
      node.series = [this, since, &own = node](const SeriesSelector& selector, const SubjectVisitor& take) {
        std::vector<Placement> placements = {placement_of(own, since)};
        ReadQuality quality;
        return read_series(engine_, placements, selector, take, quality);
      };
      visit(node);
    }
    return {};
  }

  Result<std::vector<NodeStatus>> statuses(std::vector<std::string>& problems) override {
    std::vector<NodeStatus> all = read_node_statuses(engine_);
    for (const NodeStatus& status : all)
      nodes_[status.name] = {status.name, status.last_seen, status.interval};
    add_outages();
    add_events(engine_.now() - kHour);
    for (NodeStatus& status : all) {
      status.outages = std::move(nodes_[status.name].outages);
      status.events = std::move(nodes_[status.name].events);
    }
    for (const std::string& warning : engine_.take_warnings()) problems.push_back(warning);
    const auto outcome = engine_.take_outcome();
    return outcome ? Result(std::move(all)) : outcome.error();
  }

  // Of nodes that have since gone too.
  Result<std::vector<Event>> events(Millis since) {
    auto intervals = by_node("last", engine_name::kAgentInterval);
    for (const std::string& name :
         engine_.label_values(label::kNode, engine_.selector({engine_name::kEvent}, "")))
      nodes_[name].interval =
          std::clamp<Millis>(intervals.try_emplace(name, kMinute).first->second, 1, kHour);
    add_events(std::max(since, engine_.history().start));
    std::vector<Event> all;
    for (auto& [name, node] : nodes_) std::ranges::move(node.events, std::back_inserter(all));
    const auto outcome = engine_.take_outcome();
    return outcome ? Result(std::move(all)) : outcome.error();
  }

 private:
  std::map<std::string, Millis> by_node(const char* statistic, const char* name) {
    std::map<std::string, Millis> times;
    for (const EngineSeries& series :
         engine_.statistic(statistic, engine_.selector({name}, ""),
                           {engine_.now() - kNodeRetiredAfter, engine_.history().end})) {
      Millis& time = times[label_value(series.labels, label::kNode)];
      time = std::max(time, as_millis(series.points[0].value));
    }
    return times;
  }

  RecordedNode* node_of(const EngineSeries& series) {
    const auto node = nodes_.find(label_value(series.labels, label::kNode));
    return node == nodes_.end() ? nullptr : &node->second;
  }

  // An outage's series lasts as long as it does.
  void add_outages() {
    for (const EngineSeries& series : engine_.samples(engine_.selector({engine_name::kOutageStart}, ""),
                                                      {engine_.now() - kHour, engine_.history().end})) {
      RecordedNode* node = node_of(series);
      const Point& last = series.points.back();
      if (!node || last.time < node->last_seen - node->interval - kRounding) continue;
      const std::string kind = label_value(series.labels, "kind");
      const Labels labels = subject_of(series.labels);
      node->outages.push_back({kind, labels, outage_text(kind, labels), as_millis(last.value)});
    }
  }

  // A scraped event has a sample for each scrape while it is shown, so an earlier one reaches past `since`.
  void add_events(Millis since) {
    for (const EngineSeries& series :
         engine_.samples(engine_.selector({engine_name::kEvent}, label_is(kJobIdLabel, "")),
                         {since - 2 * kEventShownFor, engine_.history().end})) {
      RecordedNode* node = node_of(series);
      Millis shown_until = -kForever;
      for (const Point& point : series.points) {
        if (!node || point.time < shown_until) continue;
        if (point.time >= since) node->events.push_back(event_of(series.labels, point.time));
        shown_until = point.time + kEventShownFor + node->interval + kSecond;
      }
    }
  }

  static Placement placement_of(const RecordedNode& node, Millis since) {
    RecordingFacts facts{{.created = since, .start = since, .schedule = Schedule(node.interval)}};
    facts.node = node.name;
    facts.agent = RecordingFacts::kOfNode;
    return {{.facts = std::move(facts), .sampled = {since, node.last_seen}},
            {{Exporter::kOurNode, {{label::kNode, node.name}, {kJobIdLabel, ""}}}}};
  }

  Engine engine_;
  std::map<std::string, RecordedNode> nodes_;
};

}  // namespace

Result<std::vector<Event>> read_engine_node_events(EngineOptions options, Millis since, Millis now) {
  return EngineNodes(std::move(options), now).events(since);
}

std::unique_ptr<NodeStore> open_engine_nodes(EngineOptions options, Millis now) {
  return std::make_unique<EngineNodes>(std::move(options), now);
}

}  // namespace fw
