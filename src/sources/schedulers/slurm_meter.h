#pragma once

#include "sources/host/process_tree.h"
#include "sources/host/thread_waits.h"
#include "sources/host/tree_memory.h"
#include "sources/schedulers/slurm_scanner.h"
#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// What Jobstats' cgroup exporter shows and no metric of ours does.
struct CgroupDetails {
  std::optional<double> user_seconds, system_seconds, anonymous, shared, charged, limit_hits;
};

// What one Slurm job uses of this node: from its cgroup where that keeps accounts, else from its steps'
// processes.
class SlurmMeter {
 public:
  // An earlier meter of the same job may have counted steps that are over.
  explicit SlurmMeter(double earlier_cpu_seconds = 0) { finished_.cpu_seconds = earlier_cpu_seconds; }

  void follow(const FoundJob& job);
  // Single processes cost most to read, and are left out unless `in_detail` or there is no other way.
  void sample(const Labels& labels, bool in_detail, Readings& out);

  bool holds(pid_t pid) const;
  bool has_cgroup_memory() const { return !cgroup_.memory.empty(); }
  double finished_cpu_seconds() const { return finished_.cpu_seconds; }
  const CgroupDetails& details() const { return details_; }

 private:
  struct Step {
    ProcessTree tree;
    ThreadWaits waits;
  };

  void read_cgroup_cpu();
  bool add_cgroup_memory(const Labels& labels, Readings& out);
  void add_limits(const Labels& labels, Readings& out);
  void add_processes(const Labels& labels, bool needs_memory, Readings& out);

  JobCgroup cgroup_;
  KernelFile cpu_file_, cpu_split_, memory_stat_, memory_charged_, memory_peak_, memory_events_, cpu_stalls_,
      io_stalls_;
  std::map<pid_t, Step> steps_;
  TreeMemory tree_memory_;
  RateMeter cpu_pressure_, io_pressure_;
  UsageTotals finished_;
  CgroupDetails details_;
  std::optional<double> cgroup_cpu_, cpu_limit_, memory_limit_, oom_kills_;
  double earlier_cgroups_cpu_ = 0;
  Millis first_sample_ = kForever, limits_read_ = -kForever;
  std::optional<Millis> last_detail_, last_memory_;
  bool was_seen_ = false, has_stall_files_ = false;
};

// For `attach`: that meter as a source, without the step that we are in.
std::unique_ptr<Source> make_slurm_usage_source(const WatchedJob& job);

}  // namespace fw
