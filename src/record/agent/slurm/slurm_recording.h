#pragma once

#include "core/hardware/gpu_info.h"
#include "formats/slurm/scontrol.h"
#include "record/agent/job_recording.h"
#include "sources/schedulers/slurm/slurm_conf.h"
#include "sources/schedulers/slurm/slurm_meter.h"

namespace fw {

// A job's file in the agent's state folder: what Slurm said, and what the next agent needs to go on with it.
struct SavedSlurmJob : SlurmJob {
  std::string recording;
  std::optional<Millis> began, ended;
  bool is_hooked = false;  // Its prolog ran.
  std::optional<double> finished_cpu_seconds;
  std::string gpus_in_use;

  static void fields(auto& self, auto& field) {
    SlurmJob::fields(self, field);
    field("recording", self.recording);
    field("began", self.began);
    field("ended", self.ended);
    field.flag("hooked", self.is_hooked, "1");
    field("finished_cpu_seconds", self.finished_cpu_seconds);
    field("gpus_in_use", self.gpus_in_use);
  }
};

// One attempt of one Slurm job on this node.
class SlurmRecording : public JobRecording {
 public:
  SlurmRecording(const AgentNode& node, const SavedSlurmJob& slurm, Millis start, bool counts_from_start);

  SlurmMeter& meter() { return meter_; }
  void update(const SlurmJob& slurm);
  // Its GPUs are not looked for until this has been called. `gpu_order` is the setting.
  void number_gpus_by(Result<NodeGres> gres, std::string gpu_order);
  bool has_gres() const { return gres_.has_value(); }
  bool has_doubt() const { return !numbering_doubt.empty(); }
  // Then only the controller knows how much of a GPU the job has.
  bool may_share_gpus() const;
  // The UUIDs of the GPUs that its processes were seen on, for a later agent.
  const std::string& gpus_in_use() const { return gpus_in_use_; }
  void finish(const Ending& ending);
  bool holds(pid_t pid) const override { return meter_.holds(pid); }

 private:
  void sample_usage(const Labels& worker, Readings& out) override;
  ProcessScope process_scope() const override { return meter_.process_scope(); }
  CgroupDetails details() const override { return meter_.details(); }
  void name_gpus(const GpuTable& table) override;
  void note_process_on(const GpuInfo& unit) override;
  std::string share_of(std::string_view said, const std::string& gpu, const GpuTable& table) const;

  SlurmJob slurm_;
  std::optional<Result<NodeGres>> gres_;
  std::string gpu_order_, gpus_in_use_;
  bool has_named_gpus_ = false;
  SlurmMeter meter_;
};

}  // namespace fw
