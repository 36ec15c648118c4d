#include "analysis/findings/scorecard.h"

#include <algorithm>

#include "analysis/code/code_assessment.h"
#include "analysis/verdict/verdict.h"

namespace fw {
namespace {

struct Reading {
  std::optional<double> value;
  std::string why_not;  // Set where the figure does not apply to the job.
  std::string note;
  std::optional<bool> calls_for_action;  // Where that takes more than the value.
};

struct Facts {
  const JobAssessment& job;
  const ScoreRule& rule;
  const Thresholds& limits;
};

// How long the GPUs' mean stayed under `level` at a stretch, start-up and idleness apart.
Millis longest_under(const JobAssessment& job, double level, double idle_utilization) {
  const std::vector<TimeRange> windows = windows_of(job.range);
  const std::vector<const GpuAssessment*> gpus = job.working_gpus();
  Millis longest = 0, current = 0;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    WeightedMean mean;
    for (const GpuAssessment* gpu : gpus) {
      const GpuWindowMeans& window_means = gpu->window_means;
      if (i < window_means.bandwidth.size() &&
          !(i < window_means.utilization.size() && window_means.utilization[i] < idle_utilization))
        mean.add(window_means.bandwidth[i], 1);
    }
    current = mean.value() && *mean.value() < level ? current + windows[i].length() : 0;
    longest = std::max(longest, current);
  }
  return longest;
}

Reading memory_bandwidth(const Facts& facts) {
  constexpr Millis kLongEnough = 10 * kMinute;
  std::vector<std::pair<GpuActivity, Millis>> parts;
  WeightedMean mean;
  for (const GpuAssessment* gpu : facts.job.working_gpus()) {
    parts.emplace_back(gpu->while_working(), 1);
    mean.add(gpu->metrics.mean("gpu_dram_active"), 1);
  }
  const GpuActivity activity = mean_activity(parts);
  const GpuState state = leading_state(job_time_by_state(facts.job));
  const bool applies = state == GpuState::kMemory ||
                       (state == GpuState::kBusy && memory_load(activity) > compute_load(activity));
  return {activity.dram ? activity.dram : mean.value(), applies ? "" : "memory is not what limits this job",
          "", longest_under(facts.job, facts.rule.act, facts.limits.idle_utilization) >= kLongEnough};
}

Reading nvlink_errors(const Facts& facts) {
  std::optional<double> most;
  for (const GpuAssessment& gpu : facts.job.gpus)
    most = std::max(most, gpu.metrics.increase("gpu_nvlink_crc_errors"));
  // One error in a minute's run is not sixty an hour.
  if (most) *most /= std::max(1.0, static_cast<double>(facts.job.lived.length()) / kHour);
  return {most, "", most > 0.0 ? "on the worst GPU" : ""};
}

Reading all_reduce(const Facts& facts) {
  std::vector<double> shares;
  bool includes_waits = false;
  for (const Collective& one : facts.job.workload.collectives) {
    if (one.operation != "all_reduce" || !one.share_of_link()) continue;
    shares.push_back(*one.share_of_link());
    includes_waits |= one.source != "test";
  }
  return {median(shares), "", includes_waits ? "waits for other ranks included" : ""};
}

Reading mfu(const Facts& facts) {
  const auto& training = facts.job.workload.training;
  if (!training || !training->mfu) return {};
  return {training->mfu->value,
          facts.job.job.kind == job_kind::kTraining ? "" : "the job is not known to train",
          training->mfu->source == "estimate" ? "an estimate" : ""};
}

Reading mbu(const Facts& facts) {
  const auto& server = facts.job.workload.inference;
  return server ? Reading{server->mbu} : Reading{};
}

// A loader that computes most of the time would read no faster from better storage.
bool loader_computes(const JobAssessment& job) {
  if (!job.code || job.code->samples == 0) return false;
  if (job.code->loader.were_waited_for) return job.code->loader.blocked < 0.5;
  const auto data = std::ranges::find(job.code->lost, VerdictCause::kDataLoading, &LostTime::cause);
  return data != job.code->lost.end() && std::max(data->blocked, data->in_files) < 0.5;
}

Reading data_loader(const Facts& facts) {
  const auto& training = facts.job.workload.training;
  WeightedMean reads;
  bool waits = leading_state(job_time_by_state(facts.job)) == GpuState::kStarved;
  for (const WorkerAssessment& worker : facts.job.workers) {
    reads.add(worker.load.file_read, 1);
    waits |= worker.load.io_pressure >= facts.limits.io_pressure;
  }
  if (training && training->data_wait) waits = *training->data_wait >= facts.limits.data_wait;
  const bool is_told = training && training->data_rate_per_node;
  const bool has_loader =
      facts.job.job.kind != job_kind::kServing && facts.job.job.kind != job_kind::kInteractive;
  return {is_told ? training->data_rate_per_node : reads.value(),
          !waits || !has_loader        ? "nothing waits for it"
          : loader_computes(facts.job) ? "the loader mostly computes"
                                       : "",
          is_told ? "" : "all file reads"};
}

constexpr bool kLessIsBetter = true;
constexpr std::pair<ScoreRule, Reading (*)(const Facts&)> kFigures[] = {
    {{"memory_bandwidth", "GPU", "Memory bandwidth", Unit::kRatio, 0.75, 0.95, 0.6}, memory_bandwidth},
    {{"nvlink_crc_errors", "GPU", "NVLink CRC errors an hour", Unit::kNumber, 0, 0, 5, kLessIsBetter},
     nvlink_errors},
    {{"all_reduce", "Network", "All-reduce, of the link", Unit::kRatio, 0.85, 1, 0.7}, all_reduce},
    {{"mfu", "Job", "MFU", Unit::kRatio, 0.45, 0.55, 0.35}, mfu},
    {{"mbu", "Job", "Bandwidth utilization", Unit::kRatio, 0.4, 0.6, 0.3}, mbu},
    {{"data_loader", "Storage", "Data loader, per node", Unit::kBytesPerSecond, 3e9, 10e9, 1e9},
     data_loader}};

// To do better than the healthy range is no fault.
const char* status_of(const ScoreRule& rule, const Reading& reading) {
  if (!reading.value) return "not_measured";
  if (!reading.why_not.empty()) return "not_applicable";

  if (reading.calls_for_action.value_or(rule.less_is_better ? *reading.value > rule.act
                                                            : *reading.value < rule.act))
    return "act";
  return (rule.less_is_better ? *reading.value <= rule.healthy_max : *reading.value >= rule.healthy_min)
             ? "healthy"
             : "watch";
}

}  // namespace

ScoreRules default_score_rules() {
  static_assert(std::size(kFigures) == std::tuple_size_v<ScoreRules>);
  ScoreRules rules{};
  for (std::size_t i = 0; i < rules.size(); ++i) rules[i] = kFigures[i].first;
  return rules;
}

std::vector<Score> build_scorecard(const JobAssessment& job, const ScoreRules& rules,
                                   const Thresholds& limits) {
  std::vector<Score> scores;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const Reading reading = job.unseen_work ? Reading{} : kFigures[i].second({job, rules[i], limits});
    const std::string note =
        reading.note + (reading.note.empty() || reading.why_not.empty() ? "" : "; ") + reading.why_not;
    scores.push_back({rules[i], reading.value, status_of(rules[i], reading), reading.value ? note : ""});
  }
  return scores;
}

}  // namespace fw
