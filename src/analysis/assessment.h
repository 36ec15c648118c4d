#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/failure/failure.h"
#include "analysis/gpu/gpu_timeline.h"
#include "analysis/host/host_load.h"
#include "analysis/series/energy.h"
#include "analysis/series/statistics.h"
#include "analysis/workload/workload.h"
#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/hardware/node_info.h"
#include "core/hardware/vendor.h"
#include "core/job/allocation.h"
#include "core/job/job.h"
#include "core/job/run_notes.h"
#include "core/metrics/catalogue.h"

// A job's series boiled down, one subject at a time. Verdicts and findings read only these.
namespace fw {

struct CodeAssessment;

// By key.
class MetricStatistics {
 public:
  MetricStatistics() = default;
  MetricStatistics(const Subject& subject, TimeRange range);

  const std::map<std::string, Statistics, std::less<>>& all() const { return by_key_; }
  std::optional<double> get(Key key, double Statistics::* which) const;
  std::optional<double> mean(Key key) const { return get(key, &Statistics::mean); }
  std::optional<double> max(Key key) const { return get(key, &Statistics::max); }
  std::optional<double> increase(Key counter) const;

 private:
  std::map<std::string, Statistics, std::less<>> by_key_;
  std::map<std::string, double, std::less<>> increases_;
};

// What is compared between GPUs, and with the scorecard's ranges.
struct GpuWindowMeans {
  WindowMeans utilization, clock, throttled, bandwidth;
};

struct GpuAssessment {
  Labels labels;
  GpuInventory inventory;
  MetricStatistics metrics;
  GpuTimeline timeline;
  std::map<GpuState, GpuActivity> activity_by_state;
  std::optional<HostLoad> host_while_starved;
  Millis held = 0;
  std::vector<TimeRange> held_in;
  std::optional<double> share = 1;  // Of its board. Empty for a part of unknown size.
  std::optional<Energy> energy;     // That share of the board's.
  bool unused = false;              // It did nothing while others worked.

  GpuWindowMeans window_means;
  std::optional<double> mfu_estimate, mfu_estimate_at_work;  // Without start-up; and without idleness too.

  GpuState state() const { return leading_state(timeline.time_by_state()); }
  // A steady trickle of kernels, too thin for any one sample to count as work.
  bool has_trickle() const;
  bool did_work() const { return !unused && (timeline.active_share > 0.0 || has_trickle()); }
  bool holds_data() const;
  // Readings cover enough of the time to say what it never did.
  bool was_seen_throughout() const;
  // Means without its idle time, start-up and wind-down.
  GpuActivity while_working() const;
};

struct WorkerAssessment {
  Labels labels;
  MetricStatistics metrics;
  HostLoad load;
  std::optional<double> cpu_seconds;
  std::optional<double> kernels_peak;  // Of its cgroup, page cache included.
  Millis last_seen = 0;
  std::optional<double> cores_needed, memory_growth;  // See demand.h.
  std::optional<double> largest_process;              // Its peak of resident bytes, mapped files included.

  // What it may use before it is killed or over its request.
  std::optional<double> memory_capacity() const;
  // Without cached files.
  std::optional<double> memory_peak() const;
  bool memory_peak_is_lower_bound() const { return !kernels_peak; }
  // Whether files in /dev/shm and their like were counted.
  bool counts_shared_memory() const;
};

struct PortReport {
  PortInfo inventory;
  MetricStatistics metrics;
};

struct NodeReport {
  std::string node;
  HostInfo host;
  DriverInfo driver;
  MetricStatistics metrics;
  std::map<std::string, MetricStatistics> mounts;
  std::map<std::string, PortReport> ports;
};

struct JobAssessment {
  Job job;
  TimeRange range;
  TimeRange lived;  // The part of the job that it covers.
  std::vector<GpuAssessment> gpus;
  std::vector<WorkerAssessment> workers;
  std::vector<NodeReport> nodes;
  std::vector<Event> events;
  std::optional<UnseenWork> unseen_work;  // Set when the work ran out of sight.
  Allocation allocation;                  // Of its latest attempt.
  bool was_attached = false;
  Workload workload;
  std::shared_ptr<const CodeAssessment> code;  // Empty where no recorder looked for stacks.
  std::optional<JobFailure> failure;

  const Vendor& vendor() const;
  std::size_t node_count() const;
  bool is_snapshot() const { return job.from_log && job.lifetime().length() == 0; }
  // Of `lived`.
  TrueEnds true_ends() const;
  // All that there is of the job so far, or of its latest command.
  bool is_whole_run() const;
  // To say anything of its habits.
  bool is_too_short() const;
  // Those of a node, or of one of its workers.
  std::vector<const GpuAssessment*> gpus_on(const Labels& node) const;
  std::vector<const GpuAssessment*> all_gpus() const;
  // All but the unused.
  std::vector<const GpuAssessment*> working_gpus() const;
  // Those of an earlier attempt were not held beside these.
  std::vector<const WorkerAssessment*> latest_workers() const;
  // They did nothing while others worked.
  std::vector<Labels> unused_workers() const;
  bool had_oom_kill(const Labels& worker) const;
  bool was_oom_killed() const;
  // It was seen from its start, and none of its commands failed.
  bool ran_to_success() const;
  // The driver failed, or never answered.
  bool gpus_were_hidden() const;
  std::optional<double> allocated(std::string Allocation::* figure) const;
};

GpuAssessment assess_gpu(const Subject& gpu, TimeRange range, bool has_peers, const HostHistory* host,
                         const Thresholds& limits, TrueEnds ends = {}, const PowerBudget& budget = {});
WorkerAssessment assess_worker(const Subject& worker, TimeRange range, const HostHistory& history,
                               const Thresholds& limits);
void mark_unused(std::vector<GpuAssessment>& gpus);

}  // namespace fw
