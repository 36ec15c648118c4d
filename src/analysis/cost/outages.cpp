#include "analysis/cost/outages.h"

#include <algorithm>

namespace fw {
namespace {

// Ranks go on for a while after another's GPU has failed, and a state is judged over a window.
constexpr Millis kAftermath = 5 * kMinute;

bool is_hardware_fault(const Event& event) {
  return event.fault_class == FaultClass::kHardware || event.kind == event_kind::kGpuLost;
}

bool has_fault_in(const JobAssessment& job, TimeRange time) {
  return std::any_of(job.events.begin(), job.events.end(),
                     [&](const Event& event) { return is_hardware_fault(event) && time.holds(event.time); });
}

Millis next_work(std::span<const GpuAssessment* const> gpus, Millis from) {
  const auto has_states = [](const GpuAssessment* gpu) { return gpu->state() != GpuState::kUnknown; };
  // Without readings, nothing shows that it stopped.
  if (std::none_of(gpus.begin(), gpus.end(), has_states)) return -kForever;
  Millis first = kForever;
  for (const GpuAssessment* gpu : gpus) {
    const auto& spans = gpu->timeline.spans;
    const auto later = std::partition_point(spans.begin(), spans.end(),
                                            [&](const StateSpan& span) { return span.range.end <= from; });
    const auto work = std::find_if(later, spans.end(), [](const StateSpan& span) {
      return span.state != GpuState::kIdle && span.state != GpuState::kHung &&
             span.state != GpuState::kUnknown;
    });
    if (work != spans.end()) first = std::min(first, work->range.start);
  }
  return first;
}

}  // namespace

std::vector<TimeRange> find_outages(const JobAssessment& job, std::span<const GpuAssessment* const> gpus) {
  std::vector<Millis> faults;
  for (const Event& event : job.events) {
    if (is_hardware_fault(event)) faults.push_back(event.time);
  }
  std::sort(faults.begin(), faults.end());
  std::vector<TimeRange> outages;
  for (const Millis fault : faults) {
    if (!outages.empty() && fault < outages.back().end) continue;
    if (const Millis end = next_work(gpus, fault + kAftermath); end > fault) outages.push_back({fault, end});
  }
  return outages;
}

std::optional<Millis> time_of_fatal_fault(const JobAssessment& job) {
  const auto last = job.workload.training ? job.workload.training->last_step_time : std::nullopt;
  if (!last || job.lived.end - *last < kAftermath || job.job.state == JobState::kSucceeded)
    return std::nullopt;
  return has_fault_in(job, {*last - kAftermath, *last + kAftermath}) ? last : std::nullopt;
}

bool was_lost_to_hardware(const JobAssessment& job, const LostSteps& lost) {
  return has_fault_in(job, lost.diverged
                               ? TimeRange{lost.time.start - kAftermath, lost.time.start + kAftermath}
                               : TimeRange{lost.time.end - kAftermath, lost.resumed});
}

}  // namespace fw
