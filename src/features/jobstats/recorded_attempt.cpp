#include "features/jobstats/recorded_attempt.h"

#include "core/job/accounting_join.h"

namespace fw {

Result<std::optional<Job>> find_recording(Store& store, const AccountedRun& run) {
  const std::string id = slurm_job_id(run.cluster, run.job_id);
  auto page = store.jobs(
      {.id_prefix = id, .scheduler_id = run.job_id, .user = run.user, .range = with_join_slack(run.time())},
      {.limit = kAllJobs});
  if (!page) return page.error();
  for (Job& job : page->jobs) {
    if (job.recordings > 0 && is_same_job({run.user, run.time()}, {job.user, job.lifetime()}))
      return std::optional(std::move(job));
  }
  return std::optional<Job>();
}

Result<Report> report_last_attempt(Store& store, const Job& job, const Rules& rules) {
  RangeRequest request;
  std::optional<std::int64_t> restarts;
  for (const Event& event : store.events(job).value_or({})) {
    if (event.kind != event_kind::kRestart || event.code <= restarts) continue;
    restarts = event.code;
    request.start = event.time;
  }
  const auto range = resolve_range(job, request, job.ending.time);
  return range ? build_report(store, job, *range, rules) : range.error();
}

}  // namespace fw
