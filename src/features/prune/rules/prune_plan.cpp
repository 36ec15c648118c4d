#include "features/prune/rules/prune_plan.h"

#include <algorithm>

namespace fw {
namespace {

// An old log is as young as its import.
Millis last_touched(const Job& job) { return job.from_log ? job.created : job.ending.time; }

}  // namespace

PrunePlan plan_pruning(std::vector<SizedJob> jobs, const PruneLimits& limits, Millis now) {
  std::ranges::stable_sort(
      jobs, [](const SizedJob& a, const SizedJob& b) { return last_touched(a.job) < last_touched(b.job); });
  PrunePlan plan{.kept_jobs = std::ssize(jobs)};
  for (const SizedJob& one : jobs) plan.kept_bytes += one.bytes;
  for (SizedJob& one : jobs) {
    const bool is_old = limits.older_than && now - last_touched(one.job) > *limits.older_than;
    const bool is_too_much = limits.max_size && plan.kept_bytes > *limits.max_size;
    if (one.is_being_recorded || one.job.losses.contains(loss::kUnreadableFile) || !(is_old || is_too_much))
      continue;
    --plan.kept_jobs;
    plan.kept_bytes -= one.bytes;
    plan.removals.push_back({std::move(one), is_old ? "age" : "size"});
  }
  return plan;
}

}  // namespace fw
