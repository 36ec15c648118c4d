#pragma once

#include <set>

#include "core/hardware/gpu_info.h"
#include "record/agent/held_gpus.h"
#include "record/agent/metrics/snapshot.h"
#include "record/agent/recording_output.h"
#include "record/agent/told_oom_kills.h"
#include "sources/python/stack_watch.h"
#include "sources/source.h"

namespace fw {

// What the agent records of one worker of a job, under any scheduler: its own use, its GPUs and the node
// around it.
class JobRecording {
 public:
  JobRecording(const JobRecording&) = delete;
  JobRecording& operator=(const JobRecording&) = delete;
  virtual ~JobRecording() = default;

  virtual bool holds(pid_t pid) const = 0;
  // A GPU that it runs on.
  void claim(const GpuInfo& unit);
  // Returns whether it was given a GPU that the node does not show.
  bool find_gpus();
  // Returns whether that is news.
  bool mark_shared(const Labels& gpu, Millis time);
  bool records_gpus() const { return !held_.all().empty(); }
  bool only_guesses(const Labels& gpu) const;

  // These leave out a GPU that is only a guess: it is recorded, and nothing is done on it.
  const std::vector<Labels>& gpus() const { return held_.certain(); }
  std::vector<GpuHolder> holdings() const;
  bool concerns(const Labels& labels) const;
  bool takes(const Event& event) const {
    return concerns(event.labels) && last_machine_sample_ >= facts.start;
  }
  const std::string& id() const { return facts.id; }

  // Where the agent reads stacks: starts to, or learns of the job's new steps.
  void follow_stacks(Millis now);
  // Its own readings, and those of `machine` that concern it.
  Result<void> record(const Tick& machine, const SampleRequest& request);
  // Without an ending, a later agent can go on with it.
  void close(const std::optional<Ending>& ending);
  JobSnapshot snapshot() const;

 protected:
  // With `counts_from_start`, the job had used nothing at its start.
  JobRecording(const AgentNode& node, RecordingFacts first_facts, bool counts_from_start);

  virtual void sample_usage(const Labels& worker, Readings& out) = 0;
  virtual ProcessScope process_scope() const = 0;
  virtual CgroupDetails details() const { return {}; }
  // Brings `given_gpus` and `numbered_gpus` up to date.
  virtual void name_gpus(const GpuTable& /*table*/) {}
  virtual void note_process_on(const GpuInfo& /*unit*/) {}
  Labels worker_labels() const;
  void facts_have_changed() { output_.update(); }

  RecordingFacts facts;
  Tick pending;
  // For GpuTable::resolve: those that the scheduler named, and those that Slurm's numbers are taken for.
  std::string given_gpus, numbered_gpus;
  std::string numbering_doubt;  // Why the latter are a guess.

 private:
  void write_gpus();

  void add_machine(const Tick& machine, Millis time);
  // Empty where all of `pending` is.
  std::optional<Tick> certain_part() const;

  const AgentNode& node_;
  RecordingOutput output_;
  HeldGpus held_;
  ToldOomKills oom_kills_;
  std::set<Labels> shared_;
  std::map<Labels, double> earlier_xids_;
  std::string resolved_list_;
  std::size_t inventory_written_ = 0;
  Millis last_machine_sample_ = -kForever;
  int failed_searches_ = 0;
  bool owes_baseline_ = false;
  LatestReadings latest_;
  std::optional<StackWatch> stacks_;
};

}  // namespace fw
