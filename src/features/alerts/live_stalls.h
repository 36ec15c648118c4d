#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/metrics/tick.h"
#include "features/alerts/rules/stall_alerts.h"
#include "record/run/shared_job.h"
#include "store/store.h"

namespace fw {

// Reads what is new of a job's stacks in `range`.
Result<void> read_new_stacks(Store& store, const Job& job, TimeRange range, StallDetector& stacks);

// Watches the stacks that a recorder takes for a hang. Where each rank has a recorder, only the store has the
// whole job: the first whose own ranks stand still looks there, and speaks for all.
class LiveStalls {
 public:
  LiveStalls(StallAlerts& alerts, SharedJob shared) : alerts_(alerts), shared_(std::move(shared)) {}

  // Returns whether an alert fired or resolved.
  bool take(const Tick& tick, const Job& job, const Thresholds& limits);
  void finish(const Job& job);

 private:
  bool speaks_for_all(const std::string& launch);
  void look_into_store(Millis now);

  StallAlerts& alerts_;
  SharedJob shared_;
  StallDetector own_, whole_;
  std::optional<bool> is_speaker_;
  bool is_own_affair_ = false;
  Millis next_look_ = -kForever, fired_at_ = 0;
};

}  // namespace fw
