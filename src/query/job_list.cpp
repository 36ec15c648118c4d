#include "query/job_list.h"

namespace fw {

JobSummary summary_of(const Report& report, const Rules& rules) {
  const auto& means = report.totals.gpu_means;
  const auto utilization = means.find(Key("gpu_utilization").name());
  JobSummary summary{rules.summary_stamp(),
                     report.verdict.state,
                     report.verdict.headline,
                     std::ssize(report.gpus),
                     report.totals.gpu_hours,
                     utilization == means.end() ? std::nullopt : std::optional(utilization->second)};
  for (const auto& [column, overall] : report.columns) {
    if (column.store && overall) summary.columns[column.name] = *overall;
  }
  return summary;
}

Result<void> refresh_summary(Store& store, Job& job, const Rules& rules) {
  if (job.summary && job.summary->rules == rules.summary_stamp()) return {};
  job.summary.reset();
  const auto range = resolve_range(job, {}, job.ending.time);
  if (!range) return range.error();
  const auto report = build_report(store, job, *range, rules);
  if (!report) return report.error();
  job.summary = summary_of(*report, rules);
  store.keep_summary(job);
  return {};
}

Result<JobList> list_jobs(Store& store, const JobFilter& filter, const Page& page, const Rules& rules) {
  auto list = store.jobs(filter, page);
  if (!list) return list;
  for (Job& job : list->jobs) {
    if (const auto refreshed = refresh_summary(store, job, rules); !refreshed)
      list->problems.push_back(refreshed.error().message);
  }
  return list;
}

}  // namespace fw
