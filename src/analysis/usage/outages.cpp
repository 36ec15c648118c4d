#include "analysis/usage/outages.h"

#include <algorithm>

#include "core/xid.h"

namespace fw {
namespace {

// Ranks go on for a while after another's GPU has failed, and a state is judged over a window.
constexpr Millis kAftermath = 5 * kMinute;

bool is_hardware_fault(const Event& event) {
  return event.fault_class == fault_class::kHardware || event.kind == event_kind::kGpuLost;
}

Millis next_work(const JobAssessment& job, Millis from) {
  const auto has_states = [](const GpuAssessment& gpu) { return gpu.state() != GpuState::kUnknown; };
  // Without readings, nothing shows that it stopped.
  if (std::none_of(job.gpus.begin(), job.gpus.end(), has_states)) return -kForever;
  Millis first = kForever;
  for (const GpuAssessment& gpu : job.gpus) {
    const auto& spans = gpu.timeline.spans;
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

std::vector<TimeRange> find_outages(const JobAssessment& job) {
  std::vector<Millis> faults;
  for (const Event& event : job.events) {
    if (is_hardware_fault(event)) faults.push_back(event.time);
  }
  std::sort(faults.begin(), faults.end());
  std::vector<TimeRange> outages;
  for (const Millis fault : faults) {
    if (!outages.empty() && fault < outages.back().end) continue;
    if (const Millis end = next_work(job, fault + kAftermath); end > fault) outages.push_back({fault, end});
  }
  return outages;
}

bool was_lost_to_hardware(const JobAssessment& job, const LostSteps& lost) {
  return !lost.diverged && std::any_of(job.events.begin(), job.events.end(), [&](const Event& event) {
    return is_hardware_fault(event) && TimeRange{lost.time.end - kAftermath, lost.resumed}.holds(event.time);
  });
}

}  // namespace fw
