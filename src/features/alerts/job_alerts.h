#pragma once

#include <set>

#include "features/alerts/rules/series_alerts.h"
#include "features/alerts/rules/stall_alerts.h"
#include "store/store.h"

namespace fw {

// Those that may not be the job's, so that its owner must not be told of their readings.
std::set<Labels> guessed_gpus(const std::vector<Document>& documents);

// The alerts of one job, from any store: all at once for a replay, or bit by bit while it runs.
class JobAlerts {
 public:
  JobAlerts(const Job& job, const AlertSettings& settings, const Rules& rules)
      : tracker(job),
        stalls(settings, rules, tracker),
        settings_(settings),
        rules_(rules),
        series_(settings, rules, tracker) {}
  JobAlerts(const JobAlerts&) = delete;
  JobAlerts& operator=(const JobAlerts&) = delete;

  // Judges what is new in `range`. The first call reads all of it, and later ones only its end.
  Result<void> advance(Store& store, const Job& job, TimeRange range);

  // One that the node's agent saw on what the job held.
  void take(const Event& event) { series_.take(event); }

  // The same for the ranks' stacks, which need not wait for the slowest node.
  Result<void> advance_stacks(Store& store, const Job& job, TimeRange range);
  // They have stood still for long enough that a hang may soon be told.
  bool may_stall_soon() const;

  AlertTracker tracker;
  StallAlerts stalls;

 private:
  Result<void> assess(Store& store, const Job& job, TimeRange range);

  const AlertSettings& settings_;
  const Rules& rules_;
  SeriesAlerts series_;
  StallDetector stacks_;
  std::optional<Millis> read_until_, assessed_until_;
};

struct AlertReplay {
  Job job;
  Millis until = 0;
  std::vector<Alert> alerts;
};

// The answer behind `alerts JOB`.
Result<AlertReplay> replay_alerts(Store& store, const Job& job, TimeRange range,
                                  const AlertSettings& settings, const Rules& rules);

}  // namespace fw
