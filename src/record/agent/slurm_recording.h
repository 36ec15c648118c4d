#pragma once

#include "record/agent/job_recording.h"
#include "sources/schedulers/slurm_meter.h"

namespace fw {

// One attempt of one Slurm job on this node.
class SlurmRecording : public JobRecording {
 public:
  // `slurm` holds facts of slurm_fact.
  SlurmRecording(const AgentNode& node, const Labels& slurm, Millis start, std::string recording,
                 bool counts_from_start);

  SlurmMeter& meter() { return meter_; }
  void update(const Labels& slurm);
  void finish(const Ending& ending);
  bool holds(pid_t pid) const override { return meter_.holds(pid); }

 private:
  void sample_usage(const Labels& worker, Readings& out) override;
  CgroupDetails details() const override { return meter_.details(); }

  Labels slurm_;
  SlurmMeter meter_;
};

}  // namespace fw
