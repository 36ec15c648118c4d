#pragma once

#include <vector>

#include "analysis/code/stall_detector.h"
#include "features/alerts/rules/alert_tracker.h"

namespace fw {

// The alert `hang`, as raised by the ranks' stacks. It shares its latch with the GPUs' signs, so that a hang
// is told once. Its `reference` is the stall's start, which marks it as one that only stacks can resolve.
class StallAlerts {
 public:
  StallAlerts(const AlertSettings& settings, const Thresholds& limits, AlertTracker& tracker)
      : settings_(settings), limits_(limits), tracker_(tracker) {}

  bool is_on() const;
  bool is_firing() const;
  Millis patience() const { return static_cast<Millis>(limits_.stall_seconds * kSecond); }

  // Tells of what is new in `stacks`, which were read up to `until`.
  void judge(const StallDetector& stacks, const Job& job, Millis until);

 private:
  const AlertSettings& settings_;
  const Thresholds& limits_;
  AlertTracker& tracker_;
  Millis told_until_ = -kForever;
};

// Whether stacks have told of a hang at some time in `range`.
bool was_stall_told(const AlertTracker& tracker, TimeRange range);

}  // namespace fw
