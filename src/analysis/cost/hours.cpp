#include "analysis/cost/hours.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace fw {

Hours Hours::of(const GpuTime& recorded, double held, AttemptEnd end, const DeviceRate& rate) {
  Hours hours{rate.share ? recorded : GpuTime()};
  if (!rate.share) {
    hours.unknown_share = held;
    return hours;
  }
  // A recording runs on through the epilog, and while the job is suspended.
  const double fit = recorded.held > held ? held / recorded.held : 1;
  hours.held = held * *rate.share;
#pragma GCC unroll 16
  for (const auto part :
       {&GpuTime::measured, &GpuTime::idle, &GpuTime::small, &GpuTime::lost, &GpuTime::hardware,
        &GpuTime::active, &GpuTime::with_joules, &GpuTime::with_node_joules})
    hours.*part *= fit * *rate.share;
  const double rest = std::max(0.0, hours.held - hours.wasted() - hours.hardware);
  if (end == AttemptEnd::kHardware) {
    hours.hardware += rest + std::exchange(hours.lost, 0);
  } else if (end == AttemptEnd::kFailedOrTimedOut) {
    hours.interrupted = rest;
  } else {
    hours.unmeasured = std::clamp(hours.held - hours.measured, 0.0, rest);
    hours.useful = rest - hours.unmeasured;
  }
  hours.site_joules = hours.with_node_joules > 0 ? hours.node_joules : hours.joules;
  if (rate.price) {
    const double per_second = *rate.price / to_seconds(kHour);
    hours.priced = hours.held;
    hours.cost = *rate.price * hours.held / to_seconds(kHour);
    hours.wasted_cost = per_second * hours.wasted();
    hours.hardware_cost = per_second * hours.hardware;
  }
  return hours;
}

void Hours::add(const Hours& more, double share) {
  GpuTime::add(more, share);
#pragma GCC unroll 16
  for (const auto part :
       {&Hours::useful, &Hours::interrupted, &Hours::unmeasured, &Hours::unknown_share, &Hours::site_joules,
        &Hours::priced, &Hours::cost, &Hours::wasted_cost, &Hours::hardware_cost})
    this->*part += more.*part * share;
}

AttemptEnd attempt_end(JobState state, std::string_view scheduler_state, std::string_view party) {
  if (party == "hardware") return AttemptEnd::kHardware;
  const bool failed = state == JobState::kFailed || state == JobState::kKilled || state == JobState::kTimeout;
  // Whoever takes a preemptible place expects to lose it.
  return failed && !is_one_of(scheduler_state, {"PREEMPTED", "Evicted"}) ? AttemptEnd::kFailedOrTimedOut
                                                                         : AttemptEnd::kAsMeant;
}

std::vector<double> parse_percents(std::string_view list) {
  std::vector<double> shares;
  for (const std::string_view cell : words(list)) shares.push_back(parse_number(cell).value_or(0) / 100);
  return shares;
}

GpuTime gpu_time_from_means(std::span<const double> utilizations, double seconds, double devices, double gpus,
                            const Thresholds& limits) {
  GpuTime time;
  // A shared card's work may be another job's.
  if (utilizations.empty() || (gpus == 0 && *std::max_element(utilizations.begin(), utilizations.end()) > 0))
    return time;
  seconds *= devices / (gpus > 0 ? gpus : static_cast<double>(utilizations.size()));
  for (const double utilization : utilizations) {
    time.held = time.measured += seconds;
    time.active += utilization * seconds;
    if (utilization < limits.underfilled_utilization) (utilization == 0 ? time.idle : time.small) += seconds;
  }
  // Among several models, only what holds for every GPU is known of one.
  const bool is_alike =
      static_cast<double>(utilizations.size()) == gpus &&
      (time.idle + time.small == 0 || time.idle == time.measured || time.small == time.measured);
  return devices >= gpus || is_alike ? time : GpuTime();
}

}  // namespace fw
