#include "analysis/code/gpu_idleness.h"

#include <algorithm>

namespace fw {

GpuIdleness::GpuIdleness(const JobAssessment& job) {
  for (const GpuAssessment& gpu : job.gpus) {
    if (!gpu.did_work() || gpu.state() == GpuState::kUnknown) continue;
    std::vector<TimeRange> periods;
    if (gpu.timeline.start_up) periods.push_back(*gpu.timeline.start_up);
    for (const auto& [time, state] : gpu.timeline.spans) {
      const bool is_starved = state == GpuState::kStarved || state == GpuState::kIdle;
      if (is_starved) periods.push_back(time);
      if (const auto usual = gpu.activity_by_state.find(state); usual != gpu.activity_by_state.end()) {
        const GpuActivity& activity = usual->second;
        (is_starved ? starved_ : fed_)
            .add(activity.kernel_share() ? activity.kernel_share() : activity.sm, to_seconds(time.length()));
      }
    }
    if (gpu.timeline.wind_down) periods.push_back(*gpu.timeline.wind_down);
    const TimeSpent spent = gpu.timeline.time_spent();
    starved_.add(0.0, to_seconds(spent.start_up + spent.wind_down));
    starved_by_node_[label_value(gpu.labels, label::kNode)].push_back(std::move(periods));
  }
}

double GpuIdleness::starved_share(const std::string& node, TimeRange time) const {
  auto gpus = starved_by_node_.find(node);
  if (gpus == starved_by_node_.end()) gpus = starved_by_node_.begin();
  if (gpus == starved_by_node_.end() || time.length() <= 0) return 0;
  Millis starved = 0;
  for (const std::vector<TimeRange>& periods : gpus->second) {
    auto period = std::ranges::partition_point(periods, [&](TimeRange one) { return one.end <= time.start; });
    for (; period != periods.end() && period->start < time.end; ++period) starved += period->overlap(time);
  }
  return static_cast<double>(starved) / static_cast<double>(time.length() * std::ssize(gpus->second));
}

}  // namespace fw
