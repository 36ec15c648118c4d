#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "features/alerts/rules/series_alerts.h"
#include "store/node_store.h"

namespace fw {

// A job's time on a GPU, or on a node.
struct HeldByJob {
  Labels labels;
  TimeRange time;
  std::function<void(const Event&)> take;  // Judges an event as that job's.
  bool is_guessed = false;                 // Then nothing of it is judged with the job.
  Millis last_seen = 0;

  // A slice shares its board's faults, and every job its node's.
  bool covers(const Labels& subject) const;
};

// Whether the scheduler gives a node jobs. Empty when it cannot be asked.
using IsInService = std::function<std::optional<bool>(const std::string& node)>;

// The alerts of one node that an agent records: its silence, its outages, and what no job holds.
class NodeAlerts {
 public:
  NodeAlerts(const AlertSettings& settings, const Rules& rules)
      : tracker(Job{}), settings_(settings), series_(settings, rules, tracker) {}
  NodeAlerts(const NodeAlerts&) = delete;
  NodeAlerts& operator=(const NodeAlerts&) = delete;

  // The time in which nothing could be read from the store, before `readable_since`, is not the agent's
  // silence.
  void judge_agent(const RecordedNode& node, Millis readable_since, Millis now,
                   const IsInService& is_in_service);
  // Judges what is new in `range`.
  Result<void> judge_unheld(const RecordedNode& node, const std::vector<HeldByJob>& allocations,
                            TimeRange range);

  AlertTracker tracker;

 private:
  void judge_stop(const RecordedNode& node, Millis overdue, Millis now, const IsInService& is_in_service);

  const AlertSettings& settings_;
  SeriesAlerts series_;
  std::optional<Millis> read_until_;
  Millis last_out_of_service_ = 0;
};

}  // namespace fw
