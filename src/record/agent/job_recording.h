#pragma once

#include <set>

#include "record/agent/gpu_table.h"
#include "record/agent/snapshot.h"
#include "sources/schedulers/slurm_meter.h"
#include "store/folder/spool.h"

namespace fw {

// What all recordings of the node share.
struct AgentNode {
  std::string name, cluster;
  Millis interval = 0;
  Spool* spool = nullptr;
  GpuTable gpus;
  std::vector<Document> inventory;  // Of all but the GPUs.
  bool knows_all_gpus = false;
  bool spool_is_full = false;
};

// One attempt of one Slurm job on this node, as a file in the spool.
class JobRecording {
 public:
  // `facts` are of slurm_fact. With `counts_from_start`, the job had used nothing at `start`.
  JobRecording(const AgentNode& node, const Labels& facts, Millis start, std::string recording,
               bool counts_from_start);

  SlurmMeter& meter() { return meter_; }
  void update(const Labels& facts);
  // A GPU that it was not given, and runs on.
  void claim(const Document& unit);
  // Returns whether Slurm gave it a GPU that the node does not show.
  bool find_gpus();
  // Returns whether that is news.
  bool mark_shared(const Labels& gpu, Millis time);
  const std::vector<Labels>& gpus() const { return gpus_; }

  // Its own readings, and those of `machine` that concern it.
  Result<void> record(const Tick& machine, const Occasion& occasion);
  // Without an ending, a later agent can go on with it.
  void close(const std::optional<Ending>& ending);
  JobSnapshot snapshot() const;

 private:
  void add_gpu(Document unit, const char* attribution, std::optional<double> share);
  bool concerns(const Labels& labels) const;
  void add_machine(const Tick& machine, Millis time);
  Result<void> write();

  const AgentNode& node_;
  Labels slurm_, worker_;
  RecordingFacts facts_;
  std::optional<RecordingWriter> writer_;
  SlurmMeter meter_;
  Tick pending_;
  std::vector<Labels> gpus_;
  std::set<Labels> shared_;
  std::map<Labels, double> earlier_xids_;
  std::string resolved_list_;
  std::size_t inventory_written_ = 0;
  Millis last_machine_sample_ = -kForever;
  std::int64_t unwritten_ticks_ = 0;
  int failed_searches_ = 0;
  bool owes_baseline_ = false;
  LatestReadings latest_;
};

}  // namespace fw
