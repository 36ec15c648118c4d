#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/gpu_state.h"

namespace fw {

struct StateSpan {
  TimeRange range;
  GpuState state;
};

struct GpuTimeline {
  std::vector<StateSpan> spans;  // In order. Gaps in the data, start-up and wind-down have none.
  std::optional<TimeRange> start_up, wind_down;
  std::optional<double> active_share;  // Of all samples, those that show a kernel or a transfer.

  std::map<GpuState, Millis> time_by_state() const;
  std::vector<TimeRange> ranges_in(GpuState state) const;
  // With start-up and wind-down.
  Millis seen() const;
  // Of the time that has a state.
  double share_of(std::initializer_list<GpuState> states) const;
};

GpuTimeline build_timeline(const Subject& gpu, TimeRange range, bool has_peers, const Thresholds& limits);

// The state with the most time. `unknown` wins only if little else is known.
GpuState leading_state(const std::map<GpuState, Millis>& time_by_state);
Millis total_time(const std::map<GpuState, Millis>& time_by_state);

}  // namespace fw
