#include "analysis/usage/hours.h"

#include "core/text.h"

namespace fw {

Hours Hours::of(const GpuTime& recorded, double held, bool is_lost, std::optional<double> price) {
  Hours hours{recorded};
  hours.held = held;
  // A recording runs on through the epilog, and while the job is suspended.
  const double fit = recorded.held > held ? held / recorded.held : 1;
  for (const auto part : {&GpuTime::measured, &GpuTime::idle, &GpuTime::small, &GpuTime::active,
                          &GpuTime::with_joules, &GpuTime::with_node_joules})
    hours.*part *= fit;
  const double rest = std::max(0.0, held - hours.idle - hours.small);
  if (is_lost) {
    hours.lost = rest;
  } else {
    hours.unmeasured = std::clamp(held - hours.measured, 0.0, rest);
    hours.useful = rest - hours.unmeasured;
  }
  hours.site_joules = hours.with_node_joules > 0 ? hours.node_joules : hours.joules;
  if (price) {
    hours.priced = held;
    hours.cost = *price * held / to_seconds(kHour);
    hours.wasted_cost = *price * hours.wasted() / to_seconds(kHour);
  }
  return hours;
}

void Hours::add(const Hours& more, double share) {
  GpuTime::add(more, share);
  for (const auto part : {&Hours::useful, &Hours::lost, &Hours::unmeasured, &Hours::site_joules,
                          &Hours::priced, &Hours::cost, &Hours::wasted_cost})
    this->*part += more.*part * share;
}

bool failed_late(JobState state, std::string_view scheduler_state, Millis length) {
  constexpr Millis kLate = 15 * kMinute;
  const bool failed = state == JobState::kFailed || state == JobState::kKilled || state == JobState::kTimeout;
  // Whoever takes a preemptible place expects to lose it.
  return failed && length >= kLate && !is_one_of(scheduler_state, {"PREEMPTED", "Evicted"});
}

GpuTime gpu_time_from_means(std::span<const double> utilizations, double seconds, const Thresholds& limits) {
  GpuTime time;
  for (const double utilization : utilizations) {
    time.held = time.measured += seconds;
    time.active += utilization * seconds;
    if (utilization < limits.underfilled_utilization) (utilization == 0 ? time.idle : time.small) += seconds;
  }
  return time;
}

}  // namespace fw
