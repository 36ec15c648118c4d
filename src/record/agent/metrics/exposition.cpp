#include "record/agent/metrics/exposition.h"

#include <unistd.h>

#include <ctime>

#include "core/hardware/gpu_info.h"
#include "core/metrics/exposed_names.h"
#include "formats/kernel/proc.h"
#include "os/files/kernel_file.h"
#include "store/prometheus/agent_names.h"
#include "store/prometheus/names.h"

namespace fw {
namespace {

void add_readings(const LatestReadings& readings, const Labels& labels, Millis now, MetricsPage& page) {
  const std::string spelled = exposed_labels(labels);
  for (const auto& [metric, value] : readings.all(now))
    page.add(series_name(*metric), metric->kind, metric->help, spelled, value);
}

void add_job(const JobSnapshot& job, Millis now, MetricsPage& page) {
  const RecordingFacts& facts = job.facts;
  const Labels worker = {{label::kNode, facts.node},
                         {label::kWorker, facts.worker.empty() ? facts.node : facts.worker},
                         {"job_id", facts.id}};
  add_readings(job.usage, worker, now, page);
  const Labels about = job_info_labels(facts);
  page.add(engine_name::kJobInfo, Kind::kGauge, "A job on this node", exposed_labels(about), 1);
  page.add(engine_name::kJobStart, Kind::kGauge, "When this attempt began on this node",
           exposed_labels(worker), to_seconds(facts.start));
  for (Labels gpu : job.gpus) {
    if (const auto share = job.shares.find(gpu); share != job.shares.end()) gpu[kShareLabel] = share->second;
    gpu.insert(about.begin(), about.end());
    page.add(engine_name::kGpuJobInfo, Kind::kGauge, "A job that holds a GPU or a slice of one",
             exposed_labels(gpu), 1);
  }
}

void add_health(const NodeSnapshot& snapshot, MetricsPage& page) {
  using S = NodeSnapshot;
  constexpr std::tuple<const char*, double S::*, const char*> kHealth[] = {
      {"flopwatch_agent_samples_total", &S::samples, "Rounds of sampling"},
      {"flopwatch_agent_sample_duration_seconds", &S::sample_seconds, "How long the last round took"},
      {"flopwatch_agent_stalled_sources", &S::stalled_sources,
       "Drivers and other sources that do not answer"},
      {"flopwatch_agent_write_errors_total", &S::write_errors, "Writes to the spool that failed"},
      {"flopwatch_agent_controller_errors_total", &S::controller_errors,
       "Questions that the scheduler did not answer"},
      {"flopwatch_agent_store_up", &S::store_is_up, "Whether the store takes the recordings"},
      {"flopwatch_agent_spool_bytes", &S::spool_bytes, "Size of the local copies of recordings"},
      {"flopwatch_agent_spool_waiting_files", &S::spool_files,
       "Finished recordings that are not in the store yet"},
      {"process_start_time_seconds", &S::start_time, "When the agent started"}};
  for (const auto& [name, value, help] : kHealth)
    page.add(name, std::string_view(name).ends_with("_total") ? Kind::kCounter : Kind::kGauge, help, "",
             snapshot.*value);
  if (const auto& sent = snapshot.remote_write) {
    page.add("flopwatch_agent_remote_write_up", Kind::kGauge, "Whether the engine takes remote write", "",
             sent->engine_is_up ? 1 : 0);
    page.add("flopwatch_agent_remote_write_waiting_bytes", Kind::kGauge,
             "Size of the batches that wait for the engine", "", sent->bytes);
    page.add("flopwatch_agent_remote_write_dropped_batches_total", Kind::kCounter,
             "Batches that the engine refused, or that the spool had no room for", "", sent->dropped);
  }
  page.add("flopwatch_agent_jobs", Kind::kGauge, "Jobs being recorded", "",
           static_cast<double>(snapshot.jobs.size()));
  page.add("flopwatch_agent_last_sample_timestamp_seconds", Kind::kGauge, "When the last round was", "",
           snapshot.time > 0 ? std::optional(to_seconds(snapshot.time)) : std::nullopt);
  page.add("process_cpu_seconds_total", Kind::kCounter, "CPU time of the agent", "",
           static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  page.add(
      "process_resident_memory_bytes", Kind::kGauge, "Memory of the agent", "",
      times(number_at(read_or_empty("/proc/self/statm"), 1), static_cast<double>(::sysconf(_SC_PAGESIZE))));
}

// What the alerts read. Remote write has the same series.
void add_status(const NodeSnapshot& snapshot, MetricsPage& page) {
  if (snapshot.time == 0) return;
  const std::string node = exposed_labels({{label::kNode, snapshot.node}});
  page.add(engine_name::kHeartbeat, Kind::kGauge, "When the node's agent last sampled", node,
           to_seconds(snapshot.time));
  page.add(engine_name::kAgentInterval, Kind::kGauge, "The time between its samples", node,
           to_seconds(snapshot.interval));
  page.add("flopwatch_agent_driver_released", Kind::kGauge,
           "Whether it has let go of the GPU driver on purpose", node, snapshot.driver_is_released ? 1 : 0);
  for (const auto& [labels, since] : snapshot.outage_starts)
    page.add(engine_name::kOutageStart, Kind::kGauge,
             "Since when a driver, a source or the store has not answered", exposed_labels(labels),
             to_seconds(since));
  for (const StatusSample& sample : snapshot.status)
    page.add(sample.name, Kind::kGauge, sample.help, exposed_labels(sample.labels), sample.value);
  for (const Labels& labels : snapshot.recent_events)
    page.add(engine_name::kEvent, Kind::kGauge, "An event of the last five minutes", exposed_labels(labels),
             1);
}

void add_own(const NodeSnapshot& snapshot, Millis now, MetricsPage& page) {
  for (const auto& [labels, readings] : snapshot.machine) {
    Labels plain = labels;
    plain.erase(label::kPart);
    plain.erase(label::kWorker);
    add_readings(readings, plain, now, page);
  }
  for (const GpuInfo& gpu : snapshot.gpus)
    page.add(engine_name::kGpuInfo, Kind::kGauge, "A GPU or a slice of one",
             exposed_labels(gpu_info_labels(gpu)), 1);
  for (const JobSnapshot& job : snapshot.jobs) {
    if (now < snapshot.stale_at) add_job(job, now, page);
  }
  add_health(snapshot, page);
  add_status(snapshot, page);
}

}  // namespace

void MetricsPage::add(std::string_view name, Kind kind, std::string_view help, std::string_view labels,
                      std::optional<double> value) {
  if (!value) return;
  auto family = families_.find(name);
  if (family == families_.end())
    family = families_
                 .emplace(name, fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                                            kind == Kind::kCounter ? "counter" : "gauge"))
                 .first;
  fmt::format_to(std::back_inserter(family->second), "{}{} {}\n", name, labels, *value);
}

std::string MetricsPage::text() const {
  std::string all;
  for (const auto& [name, lines] : families_) all += lines;
  return all;
}

std::string exposition(const NodeSnapshot& snapshot, NameSets names, Millis now) {
  MetricsPage page;
  if (names.own) add_own(snapshot, now, page);
  if (now >= snapshot.stale_at) return page.text();
  if (names.jobstats_cgroup) add_jobstats_cgroups(snapshot, now, page);
  if (names.jobstats_gpu) add_jobstats_gpus(snapshot, now, page);
  if (names.dcgm) add_dcgm_gpus(snapshot, now, page);
  return page.text();
}

}  // namespace fw
