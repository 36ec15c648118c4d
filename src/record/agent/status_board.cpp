#include "record/agent/status_board.h"

#include <algorithm>
#include <utility>

#include "core/hardware/xid.h"

namespace fw {

void StatusBoard::take(const Tick& tick, Millis time) {
  last_sample_ = time;
  for (const Batch& batch : tick.batches) {
    if (!is_gpu(batch.labels)) continue;
    GpuStatus& gpu = gpus_[gpu_display_name(batch.labels)];
    for (const auto& [metric, value] : batch.readings) {
      const auto is_metric = [read = metric](Key key) { return read == &key.metric(); };
      // We count the Xids ourselves, so that figure comes from a dead driver too.
      if (!is_metric("gpu_xid_errors")) gpu.last_answer = batch.time;
      if (std::ranges::any_of(kActivityKeys, is_metric))
        gpu.activity.take({batch.time, value, std::max(batch.interval, node_.interval)});
    }
  }
  for (const Event& event : tick.events) {
    if (event.kind == event_kind::kDriverReleased) gpus_.clear();
    // The agent takes up a driver only once it asks for no reset, or else hears of that anew.
    if (event.kind == event_kind::kGpuRecovered || event.kind == event_kind::kDriverResumed)
      recoveries_[gpu_display_name(event.labels)] = event.time;
  }
}

// The driver's later word on a recovery replaces its earlier one.
bool StatusBoard::is_recovered(const AgentAlert& alert) const {
  if (alert.rule != event_kind::kGpuRecovery &&
      label_value(alert.labels, "code") != std::to_string(kRecoveryActionXid))
    return false;
  return std::ranges::any_of(recoveries_, [&](const auto& recovery) {
    return recovery.second > alert.latest &&
           (recovery.first.empty() || recovery.first == gpu_display_name(alert.labels));
  });
}

NodeStatus StatusBoard::status(const std::vector<JobRecording*>& jobs, std::vector<AgentAlert> alerts) const {
  NodeStatus status{
      .name = node_.name, .last_seen = last_sample_, .interval = node_.interval, .alerts = std::move(alerts)};
  for (const GpuInfo& unit : node_.gpus.units()) {
    const auto known = gpus_.find(gpu_display_name(unit.labels));
    GpuStatus& gpu = status.gpus.emplace_back(known == gpus_.end() ? GpuStatus() : known->second);
    gpu.labels = unit.labels;
    gpu.name = unit.name;
    gpu.mig_uuid = unit.mig_uuid;
    gpu.is_guessed =
        std::ranges::any_of(jobs, [&](const JobRecording* job) { return job->only_guesses(unit.labels); });
  }
  for (const JobRecording* job : jobs) {
    for (GpuHolder& holder : job->holdings()) status.holders.push_back(std::move(holder));
  }
  for (AgentAlert& alert : status.alerts) {
    alert.labels.try_emplace(label::kNode, node_.name);
    alert.is_fault &= !is_recovered(alert);
  }
  std::erase_if(status.alerts, [](const AgentAlert& alert) { return !alert.is_firing && !alert.is_fault; });
  return status;
}

}  // namespace fw
