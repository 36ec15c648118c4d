#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/energy.h"
#include "analysis/gpu_timeline.h"
#include "analysis/host_load.h"
#include "analysis/statistics.h"
#include "core/catalogue.h"
#include "core/job.h"

// A job's series boiled down, one subject at a time. Verdicts and findings read only these.
namespace fw {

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

struct GpuAssessment {
  Labels labels;
  Labels inventory;
  MetricStatistics metrics;
  GpuTimeline timeline;
  std::map<GpuState, GpuActivity> activity_by_state;
  std::optional<HostLoad> host_while_starved;
  Millis held = 0;
  std::optional<Energy> energy;  // The board's, and so given for only one of its slices.
  bool unused = false;           // It did nothing while others worked.

  GpuState state() const { return leading_state(timeline.time_by_state()); }
};

struct WorkerAssessment {
  Labels labels;
  MetricStatistics metrics;
  HostLoad load;
  std::optional<double> cpu_seconds, memory_peak;
  bool memory_peak_is_lower_bound = true;
  Millis last_seen = 0;

  // What it may use before it is killed or over its request.
  std::optional<double> memory_capacity() const;
};

struct JobAssessment {
  Job job;
  TimeRange range;
  std::vector<GpuAssessment> gpus;
  std::vector<WorkerAssessment> workers;
  std::vector<Event> events;
  std::optional<Labels> unseen_work;  // Set when the work ran out of sight.

  bool was_oom_killed() const;
};

GpuAssessment assess_gpu(const Subject& gpu, TimeRange range, bool has_peers, const HostHistory* host,
                         const Thresholds& limits);
WorkerAssessment assess_worker(const Subject& worker, TimeRange range, const HostHistory& history);
void mark_unused(std::vector<GpuAssessment>& gpus);

}  // namespace fw
