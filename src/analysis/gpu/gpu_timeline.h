#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/gpu/gpu_state.h"
#include "analysis/gpu/working_span.h"

namespace fw {

struct StateSpan {
  TimeRange range;
  GpuState state;
};

// Where the time of one or more GPUs went, as far as it was measured. The shares add up to 1.
struct TimeSpent {
  std::map<GpuState, Millis> by_state;
  Millis start_up = 0, wind_down = 0;

  void add(const TimeSpent& more);
  Millis total() const;
  double share_of(Millis time) const { return static_cast<double>(time) / static_cast<double>(total()); }
};

struct GpuTimeline {
  std::vector<StateSpan> spans;  // In order. Gaps in the data, start-up and wind-down have none.
  std::optional<TimeRange> start_up, wind_down;
  std::optional<double> active_share;  // Of all samples, those that show a kernel or a transfer.

  std::map<GpuState, Millis> time_by_state() const;
  std::vector<TimeRange> ranges_in(GpuState state) const;
  TimeSpent time_spent() const;
  // Of the time that has a state.
  double share_of(std::initializer_list<GpuState> states) const;
};

GpuTimeline build_timeline(const Subject& gpu, TimeRange range, bool has_peers, const Thresholds& limits,
                           TrueEnds ends = {}, const PowerBudget& budget = {});

// The state with the most time. `unknown` wins only if little else is known.
GpuState leading_state(const std::map<GpuState, Millis>& time_by_state);
Millis total_time(const std::map<GpuState, Millis>& time_by_state);

}  // namespace fw
