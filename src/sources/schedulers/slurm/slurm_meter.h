#pragma once

#include "sources/host/processes/process_tree.h"
#include "sources/host/processes/thread_waits.h"
#include "sources/host/processes/tree_memory.h"
#include "sources/python/process_finder.h"
#include "sources/schedulers/slurm/slurm_scanner.h"
#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// What one Slurm job uses of this node: from its cgroup where that keeps accounts, else from its steps'
// processes.
class SlurmMeter {
 public:
  // An earlier meter of the same job may have counted steps that are over.
  explicit SlurmMeter(double earlier_cpu_seconds = 0) { finished_.cpu_seconds = earlier_cpu_seconds; }

  void follow(const FoundJob& job);
  // Single processes cost most to read, and are left out unless `in_detail` or there is no other way.
  void sample(const Labels& labels, bool in_detail, Readings& out);

  CgroupMeter& cgroup_meter() { return cgroup_; }
  bool holds(pid_t pid) const;
  ProcessScope process_scope() const;
  bool has_cgroup_memory() const { return !cgroup_.cgroup().memory.empty(); }
  double finished_cpu_seconds() const { return finished_.cpu_seconds; }
  const CgroupDetails& details() const { return cgroup_.details; }

 private:
  struct Step {
    ProcessTree tree;
    ThreadWaits waits;
  };

  void add_limits(const Labels& labels, Readings& out);
  void add_processes(const Labels& labels, bool in_detail, Readings& out);

  CgroupMeter cgroup_;
  std::map<pid_t, Step> steps_;
  mutable std::optional<std::vector<pid_t>> members_;  // Of the cgroup, read when first wanted.
  TreeMemory tree_memory_;

  UsageTotals finished_;
  std::optional<double> cpu_limit_, memory_limit_;
  Millis first_sample_ = kForever, limits_read_ = -kForever;
  std::optional<Millis> last_detail_, last_memory_;
  bool was_seen_ = false;
};

// For `attach`: that meter as a source, without the step that we are in.
std::unique_ptr<Source> make_slurm_usage_source(const WatchedJob& job);

}  // namespace fw
