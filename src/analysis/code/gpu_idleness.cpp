#include "analysis/code/gpu_idleness.h"

#include <algorithm>

namespace fw {

namespace {

// A kernel that waits for a peer counts as utilization, but takes few SMs and little power.
double most_waiting(GpuState state, const GpuActivity& activity) {
  constexpr double kPowerOfWaiting = 0.2;
  if (activity.sm) return 1 - *activity.sm;
  if (state == GpuState::kCompute || state == GpuState::kMemory) return 0;
  return std::clamp((1 - activity.power_share().value_or(0)) / (1 - kPowerOfWaiting), 0.0, 1.0);
}

}  // namespace

GpuIdleness::GpuIdleness(const JobAssessment& job) {
  for (const GpuAssessment& gpu : job.gpus) {
    if (gpu.did_work() && gpu.state() != GpuState::kUnknown) add(gpu);
  }
}

void GpuIdleness::add(const GpuAssessment& gpu) {
  std::vector<TimeRange> periods;
  if (gpu.timeline.start_up) periods.push_back(*gpu.timeline.start_up);
  double busy_seconds = 0;
  for (const auto& [time, state] : gpu.timeline.spans) {
    const bool is_starved = state == GpuState::kStarved || state == GpuState::kIdle;
    if (is_starved) periods.push_back(time);
    const auto usual = gpu.activity_by_state.find(state);
    if (usual == gpu.activity_by_state.end()) continue;
    const auto busy = usual->second.kernel_share() ? usual->second.kernel_share() : usual->second.sm;
    const double seconds = to_seconds(time.length());
    (is_starved ? starved_ : fed_).add(busy, seconds);
    waiting_.add(most_waiting(state, usual->second), seconds);
    busy_seconds += busy.value_or(0) * seconds;
  }
  if (gpu.timeline.wind_down) periods.push_back(*gpu.timeline.wind_down);
  const TimeSpent spent = gpu.timeline.time_spent();
  if (const double ends = to_seconds(spent.start_up + spent.wind_down); ends > 0) {
    // They have no state, and so no means of their own: theirs is what the whole run's leaves.
    const double rest =
        gpu.metrics.mean("gpu_utilization").value_or(0) * to_seconds(spent.total()) - busy_seconds;
    starved_.add(std::clamp(rest / ends, 0.0, 1.0), ends);
    waiting_.add(1.0, ends);
  }
  starved_by_node_[label_value(gpu.labels, label::kNode)].push_back(std::move(periods));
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
