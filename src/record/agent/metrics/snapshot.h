#pragma once

#include "core/hardware/gpu_info.h"
#include "core/metrics/tick.h"
#include "record/agent/options.h"
#include "sources/schedulers/slurm/slurm_meter.h"
#include "store/prometheus/status_series.h"
#include "store/prometheus/write/outbox.h"
#include "store/recording/records.h"

namespace fw {

// The last value of each metric of one subject, for as long as it can be called current.
class LatestReadings {
 public:
  void take(const Batch& batch, Millis usual_interval);
  std::optional<double> get(const Metric& metric, Millis now) const;
  std::optional<double> get(Key key, Millis now) const { return get(key.metric(), now); }
  std::vector<Reading> all(Millis now) const;

 private:
  std::vector<std::pair<Reading, Millis>> readings_;  // With when each goes stale.
};

struct JobSnapshot {
  RecordingFacts facts;
  std::vector<Labels> gpus;
  LatestReadings usage;
  CgroupDetails cgroup;
  std::map<Labels, std::string> shares;  // Of the GPUs that it has only a part of.
};

// All that a scrape shows. It is made after each sample, so a scrape reads nothing else.
struct NodeSnapshot {
  std::string node;
  Millis time = 0, stale_at = 0, interval = 0;
  std::map<Labels, LatestReadings> machine;
  std::vector<GpuInfo> gpus;
  std::map<Labels, double> last_xids;
  std::vector<JobSnapshot> jobs;
  std::map<Labels, Millis> outage_starts;  // These two by the labels of their series.
  std::vector<Labels> recent_events;
  std::vector<StatusSample> status;
  bool driver_is_released = false;

  double samples = 0, sample_seconds = 0, stalled_sources = 0, write_errors = 0, controller_errors = 0;
  double store_is_up = 1, spool_bytes = 0, spool_files = 0, start_time = 0;

  std::optional<Outbox::Health> remote_write;

  std::vector<const JobSnapshot*> jobs_on(const Labels& gpu) const;
};

}  // namespace fw
