#include <algorithm>
#include <iterator>

#include "cli/options/job_options.h"
#include "cli/options/model_options.h"
#include "cli/options/sweep_options.h"
#include "render/jobs/comparison.h"
#include "render/jobs/sweep_comparison.h"

namespace fw {
namespace {

// Here each log is a job of its own.
Result<std::vector<OpenJob>> jobs_to_compare(const Context& context) {
  std::vector<OpenJob> jobs;
  const auto add = [&](Result<std::vector<OpenJob>> more) -> Result<void> {
    if (!more) return more.error();
    std::ranges::move(*more, std::back_inserter(jobs));
    return {};
  };
  for (const std::string& reference : context.arguments.operands) {
    if (auto added = add(open_jobs(context, {reference})); !added) return added.error();
  }
  auto added = add(open_tagged_jobs(context));
  if (added && jobs.size() == 1 && !context.arguments.has("--tag")) added = add(open_jobs(context, {"last"}));
  if (!added) return added.error();
  if (jobs.empty())
    return misuse("compare needs a JOB, or --tag. For example:\n{}", context.arguments.command->examples);
  if (jobs.size() == 1) return fail("only one job has that tag, so there is nothing to compare it with");
  return jobs;
}

Result<Report> report_of(const Context& context, const OpenJob& opened) {
  const auto range = resolve_range(opened.job, {}, context.now);
  return range ? build_report(*opened.store, opened.job, *range, context.settings.rules) : range.error();
}

Result<void> compare(Context& context) {
  auto jobs = jobs_to_compare(context);
  if (!jobs) return jobs.error();
  const bool all_rows = context.arguments.has("--all");
  if (jobs->size() == 2) {
    auto a = report_of(context, jobs->front()), b = a ? report_of(context, jobs->back()) : a.error();
    if (!b) return b.error();
    const Comparison comparison = compare_reports(std::move(*a), std::move(*b));
    return context.print_answer(comparison_answer(comparison, context.terminal(), all_rows));
  }
  std::vector<ComparedRun> runs;
  for (const OpenJob& job : *jobs) {
    const auto report = report_of(context, job);
    if (!report) return report.error();
    runs.push_back(ComparedRun::of(*report, context.settings.rules));
  }
  const SweepComparison sweep = compare_sweep(runs);
  return context.print_answer(sweep_answer(sweep, terminal_for_tables(context), all_rows));
}

}  // namespace

Command compare_command() {
  return {
      "compare",
      "Say what differs between two runs, or many",
      {"JOB", "Jobs, Slurm arrays, logs or bundles. One job is compared with the last", 0, kAnyNumber},
      std::vector<Option>{tagged_jobs_option(), {"--all", "", "Show the figures that hardly changed too"}} +
          log_options() + model_options(),
      "  flopwatch compare baseline last\n  flopwatch compare before.csv after.csv\n  flopwatch compare "
      "--tag rates",
      compare};
}

}  // namespace fw
