#include "features/jobstats/rules/jobstats_summary.h"

#include <cmath>
#include <set>

#include "analysis/gpu/gpu_means.h"
#include "core/base/units.h"
#include "core/job/allocation.h"

namespace fw {
namespace {

std::optional<double> reserved(const WorkerAssessment& worker, Key request, Key limit) {
  return worker.metrics.max(request) ? worker.metrics.max(request) : worker.metrics.max(limit);
}

// Jobstats' key is the minor number, which the slices of one card share.
std::string gpu_key(const GpuAssessment& gpu, std::set<std::string>& taken) {
  const std::string minor = gpu.inventory.minor_number.value_or(label_value(gpu.labels, label::kGpu));
  return taken.insert(minor).second ? minor : minor + "." + label_value(gpu.labels, label::kMig);
}

void add_gpu(const GpuAssessment& gpu, const std::string& key, const std::vector<SiteColumn>& columns,
             JobstatsSummary::Node& node) {
  const MetricStatistics& metrics = gpu.metrics;
  node.add("gpu_total_memory", key, metrics.max("gpu_memory_total"), 0);
  node.add("gpu_used_memory", key, metrics.max("gpu_memory_used"), 0);
  if (const auto busy = mean_of_gpus(std::array{&gpu}, "gpu_utilization"))
    node.add("gpu_utilization", key, *busy * 100, 1);
  for (const SiteColumn& column : columns) {
    const auto value = metrics.get(Key(*column.metric), column.statistic->value);
    const auto [name, scale] = jobstats_key(column);
    if (value && !node.get(name, key))
      node.add(name, key, *value * scale, column.metric->unit == Unit::kRatio && scale == 1 ? 3 : 1);
  }
}

const char* state_word(JobState state) {
  return state == JobState::kRunning                                ? "RUNNING"
         : state == JobState::kSucceeded                            ? "COMPLETED"
         : state == JobState::kFailed || state == JobState::kKilled ? "FAILED"
                                                                    : "UNKNOWN";
}

}  // namespace

JobstatsKey jobstats_key(const SiteColumn& column) {
  const JobstatsMetric* known = jobstats_metric(*column.metric);
  return {fmt::format("{}_{}", known ? known->name : column.metric->key,
                      column.statistic->name == "mean" ? "avg" : column.statistic->name),
          known ? known->scale : 1};
}

JobstatsSummary summarise_for_jobstats(const JobAssessment& job, const std::vector<SiteColumn>& columns) {
  JobstatsSummary summary{.total_time = std::to_string(job.lived.length() / kSecond),
                          .gpus = std::to_string(job.gpus.size())};
  for (const WorkerAssessment& worker : job.workers) {
    JobstatsSummary::Node& node = summary.node(label_value(worker.labels, label::kNode));
    node.add("total_memory", "", reserved(worker, "memory_request", "memory_limit"), 0);
    node.add("used_memory", "", worker.memory_peak(), 0);
    node.add("total_time", "", worker.cpu_seconds, 1);
    node.add("cpus", "", reserved(worker, "cpu_request", "cpu_limit"), 0);
  }
  std::map<std::string, std::set<std::string>> taken;
  for (const GpuAssessment& gpu : job.gpus) {
    // Jobstats' readers mail users on these figures.
    if (gpu.inventory.is_guessed()) continue;
    const std::string node = label_value(gpu.labels, label::kNode);
    add_gpu(gpu, gpu_key(gpu, taken[node]), columns, summary.node(node));
  }
  std::erase_if(summary.nodes, [](const JobstatsSummary::Node& node) { return node.figures.empty(); });
  return summary;
}

std::vector<SiteColumn> stored_columns(const Rules& rules) {
  std::vector<SiteColumn> columns = rules.columns;
  std::erase_if(columns, [](const SiteColumn& column) { return !column.store; });
  return columns;
}

AccountedRun run_of(const JobAssessment& attempt) {
  const Job& job = attempt.job;
  const JobstatsTotals totals = total_up(summarise_for_jobstats(attempt, {}));
  AccountedRun run{
      .cluster = job.cluster,
      .job_id = job.scheduler_ids.front(),
      .scheduler_id = job.scheduler_ids.back(),
      .name = job.name,
      .user = job.user,
      .account = job.account,
      .partition = job.partition,
      .qos = job.qos,
      .state = job.ending.scheduler_state.empty() ? state_word(job.state) : job.ending.scheduler_state,
      .start = std::floor(to_seconds(attempt.lived.start)),
      .time_limit = attempt.allocated(&Allocation::time_limit),
      .nodes = static_cast<double>(attempt.node_count()),
      .cpus = totals.cpus,
      .gpus = static_cast<double>(attempt.gpus.size())};
  if (job.state != JobState::kRunning) run.end = std::ceil(to_seconds(attempt.lived.end));
  if (totals.memory)
    run.requested_memory = std::fmod(*totals.memory, kGiB) == 0
                               ? fmt::format("{}G", *totals.memory / kGiB)
                               : fmt::format("{:.0f}M", *totals.memory / kMiB);
  return run;
}

}  // namespace fw
