#include "features/alerts/node_alerts.h"

#include <algorithm>

#include "features/alerts/rules/outage_alerts.h"
#include "query/series/checked_series.h"

namespace fw {
namespace {

// So that a node's series are checked as a job's are.
class NodeSeries : public Store {
 public:
  explicit NodeSeries(const RecordedNode& node) : node_(node) {}

  Result<JobPage> jobs(const JobFilter& /*filter*/, const Page& /*page*/) override { return JobPage(); }
  Result<void> series(const Job& /*job*/, const SeriesSelector& selector,
                      const SubjectVisitor& visit) override {
    return node_.series(selector, visit);
  }
  Result<std::vector<Event>> events(const Job& /*job*/) override { return node_.events; }
  Result<std::vector<Document>> documents(const Job& /*job*/) override { return std::vector<Document>(); }

 private:
  const RecordedNode& node_;
};

void drop_held(Subject& subject, const std::vector<HeldByJob>& allocations) {
  for (const HeldByJob& allocation : allocations) {
    if (allocation.is_guessed || !allocation.covers(subject.labels)) continue;
    for (Series& series : subject.series)
      std::erase_if(series.points, [&](const Point& point) { return allocation.time.holds(point.time); });
  }
  std::erase_if(subject.series, [](const Series& series) { return series.points.empty(); });
}

}  // namespace

bool HeldByJob::covers(const Labels& subject) const {
  const auto agree = [&](const char* name) {
    return label_value(labels, name) == label_value(subject, name);
  };
  if (!is_gpu(subject)) return is_gpu(labels) || !subject.contains(label::kDriver);
  const bool is_same_board = labels.contains(label::kUuid) && subject.contains(label::kUuid)
                                 ? agree(label::kUuid)
                                 : agree(label::kGpu);
  return is_same_board && (!subject.contains(label::kMig) || agree(label::kMig));
}

// A reboot stops the agent cleanly too, and it may never come back.
void NodeAlerts::judge_stop(const RecordedNode& node, Millis overdue, Millis now,
                            const IsInService& is_in_service) {
  constexpr Millis kStepsOfGrace = 10;
  const Labels labels = {{label::kNode, node.name}};
  AlertTracker::Latch& latch = tracker.latch(outage_kind::kAgentSilent, labels);
  if (!latch.is_firing) tracker.close(node.last_seen);
  if (!latch.is_firing && now < overdue + kStepsOfGrace * settings_.step) return;
  const std::optional<bool> takes_jobs = is_in_service(node.name);
  if (!takes_jobs) return;
  if (!*takes_jobs) {
    last_out_of_service_ = now;
    return tracker.close(now);
  }
  const Outage silence{
      outage_kind::kAgentSilent, labels,
      fmt::format("Nothing has come from its agent since it was stopped at {}, but the node is in service",
                  format_local_time(node.last_seen)),
      std::max(last_out_of_service_, now - settings_.patience())};
  judge_outages({&silence, 1}, now, settings_, tracker);
}

void NodeAlerts::judge_agent(const RecordedNode& node, Millis readable_since, Millis now,
                             const IsInService& is_in_service) {
  const Millis overdue = std::max(node.last_seen, readable_since) + kGapIntervals * node.interval;
  const bool is_live = now < node.last_seen + kGapIntervals * node.interval + settings_.patience();
  // Not at once, since each day's recording ends as that of a stopped agent does.
  if (node.was_stopped && !is_live) return judge_stop(node, overdue, now, is_in_service);
  if (!is_live) {
    const Outage silence{outage_kind::kAgentSilent,
                         {{label::kNode, node.name}},
                         "Nothing has come from its agent since " + format_local_time(node.last_seen),
                         overdue};
    // What the agent last said may no longer hold, so that neither fires nor resolves.
    return judge_outages({&silence, 1}, now, settings_, tracker);
  }
  judge_outages(node.outages, node.last_seen, settings_, tracker);
  // A new agent takes a while to find that a source stalls.
  if (node.last_seen >= node.agent_start.value_or(0) + settings_.patience())
    return resolve_other_outages(node.outages, now, tracker);
  AlertTracker::Latch& silence = tracker.latch(outage_kind::kAgentSilent, {{label::kNode, node.name}});
  tracker.judge(silence, now, settings_.step, /*holds=*/false, /*duration=*/0, {});
}

Result<void> NodeAlerts::judge_unheld(const RecordedNode& node, const std::vector<HeldByJob>& allocations,
                                      TimeRange range) {
  for (const Event& event : node.events) {
    bool is_held = false;
    for (const HeldByJob& allocation : allocations) {
      if (allocation.is_guessed || !allocation.covers(event.labels) || !allocation.time.holds(event.time))
        continue;
      allocation.take(event);
      is_held = true;
    }
    if (!is_held) series_.take(event);
  }
  range = {std::max(range.start, read_until_.value_or(-kForever) - 5 * settings_.step),
           std::min(range.end, node.last_seen)};
  if (range.length() <= 0 || read_until_ == range.end) return {};
  Job nobody;
  nobody.start = range.start;
  nobody.schedule = Schedule(node.interval);
  NodeSeries store(node);
  const auto read = read_checked_series(
      store, nobody,
      {SeriesAlerts::keys(settings_), {range.start - settings_.reach(), range.end}, settings_.step},
      [&](Subject subject) {
        drop_held(subject, allocations);
        series_.take(nobody, subject, range);
      });
  series_.finish();
  if (!read) return read.error();
  read_until_ = range.end;
  return {};
}

}  // namespace fw
