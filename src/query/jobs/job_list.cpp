#include "query/jobs/job_list.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "formats/slurm/hostlist.h"

namespace fw {
namespace {

std::vector<std::string> nodes_of(const Report& report) {
  std::set<std::string, decltype(&natural_less)> names(natural_less);
  for (const NodeReport& node : report.assessment.nodes) names.insert(node.node);
  for (const GpuAssessment& gpu : report.assessment.gpus) names.insert(label_value(gpu.labels, label::kNode));
  if (report.accounting) {
    for (const std::string& name : expand_hostlist(report.accounting->run.node_list).value_or({}))
      names.insert(name);
  }
  names.erase("");
  return {names.begin(), names.end()};
}

void add_workload(const Workload& workload, JobSummary& summary) {
  if (workload.inference) summary.tokens_per_second = workload.inference->tokens_per_second;
  if (!workload.training) return;
  const Training& training = *workload.training;
  summary.step_seconds = training.step_seconds;
  summary.tokens_per_second = std::max(summary.tokens_per_second, training.tokens_per_second);
  summary.samples_per_second = training.samples_per_second;
  summary.loss = training.loss;
  summary.diverged = training.nan_lasts;
}

}  // namespace

JobSummary summary_of(const Report& report, const Rules& rules) {
  JobSummary summary{rules.summary_stamp(),
                     report.verdict.state,
                     report.verdict.headline,
                     std::ssize(report.assessment.gpus),
                     report.assessment.is_snapshot() ? std::nullopt : report.totals.gpu_hours,
                     report.totals.gpu_utilization};
  summary.account = report.assessment.job.account.empty() ? report.assessment.allocation.account
                                                          : report.assessment.job.account;
  summary.cause = cause_name(report.verdict.cause);
  summary.nodes = nodes_of(report);
  add_workload(report.assessment.workload, summary);
  // Slurm counts no GPU for a job on shards.
  if (report.accounting)
    summary.gpus =
        std::max(std::llround(report.accounting->run.gpus.value_or(0)), report.hours.has_gpus() ? 1LL : 0LL);
  for (const auto& [column, overall] : report.columns) {
    if (column.store && overall) summary.columns[column.name] = *overall;
  }
  return summary;
}

Result<void> refresh_summary(Store& store, Job& job, const Rules& rules) {
  if (job.summary && job.summary->rules == rules.summary_stamp()) return {};
  job.summary.reset();
  const auto range = resolve_range(job, {.is_lifetime = true}, job.ending.time);
  if (!range) return range.error();
  const auto report = build_report(store, job, *range, rules);
  if (!report) return report.error();
  job.summary = summary_of(*report, rules);
  store.keep_summary(job);
  return {};
}

std::vector<std::string> add_summaries(Store& store, std::span<Job> jobs, const Rules& rules) {
  std::vector<std::string> problems;
  if (store.makes_summaries()) return problems;
  for (Job& job : jobs) {
    if (const auto refreshed = refresh_summary(store, job, rules); !refreshed)
      problems.push_back(refreshed.error().message);
  }
  return problems;
}

Result<JobPage> list_jobs(Store& store, const JobFilter& filter, const Page& page, const Rules& rules) {
  auto list = store.jobs(filter, page);
  if (list) std::ranges::move(add_summaries(store, list->jobs, rules), std::back_inserter(list->problems));
  return list;
}

}  // namespace fw
