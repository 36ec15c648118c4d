#pragma once

#include "core/hardware/gpu_info.h"
#include "record/agent/job_recording.h"
#include "sources/schedulers/kubernetes/pod_meter.h"
#include "sources/schedulers/kubernetes/pod_watch.h"

namespace fw {

// One pod, through the restarts of its containers.
class PodRecording : public JobRecording {
 public:
  // With `is_new`, no earlier agent has recorded it.
  PodRecording(const AgentNode& node, const RecordingFacts& first_facts, const Pod& pod,
               const std::string& host_root, bool is_new);
  static RecordingFacts facts_of(const PodWatch::Entry& entry, const AgentNode& node, Millis now);

  const Pod& pod() const { return pod_; }
  PodMeter& meter() { return meter_; }
  void update(const Pod& pod);
  void give_gpus(const std::vector<std::string>& ids);
  // Its GPUs are shared. Those that were given without a share are then parts of unknown size.
  void note_sharing() { is_sharing_ = true; }
  bool lacks_gpus() const { return given_gpus.empty() && (pod_.accelerators > 0 || pod_.has_claims); }
  // `last_seen` is its end, unless its containers tell.
  void finish(Millis last_seen, bool is_deleted);
  bool holds(pid_t pid) const override { return meter_.holds(pid); }

 private:
  void sample_usage(const Labels& worker, Readings& out) override;
  ProcessScope process_scope() const override { return {.cgroup = meter_.cgroup_folder()}; }
  void mark_unknown_shares();
  bool is_new_oom_kill(Millis time, bool is_from_cgroup);

  Pod pod_;
  PodMeter meter_;
  bool is_sharing_ = false;
  std::map<Labels, GpuInfo> whole_gpus_;  // Those that have been written without a share.
  std::map<std::pair<std::string, std::string>, std::int64_t>
      told_;  // The last attempt, by kind of event and container.
  std::vector<std::pair<Millis, bool>> unmatched_oom_kills_;
};

}  // namespace fw
