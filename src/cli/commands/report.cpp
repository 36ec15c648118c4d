#include "render/report/report.h"
#include "cli/options/job_options.h"
#include "cli/options/model_options.h"
#include "cli/options/sweep_options.h"
#include "features/guide/guide_output.h"
#include "query/series/bands.h"
#include "render/code/profile_formats.h"
#include "render/jobs/job_list.h"
#include "render/jobs/summary.h"
#include "render/page/html.h"
#include "render/report/report_text.h"
#include "render/series/series.h"

namespace fw {
namespace {

Result<void> save_as_page(const Context& context) {
  if (auto checked = check_output_file(context.arguments, "--html"); !checked) return checked;
  auto opened = open_job_in_range(context, context.arguments.operands);
  if (!opened) return opened.error();
  opened->job = to_be_shared(context, opened->job);
  const Rules& rules = context.settings.rules;
  const auto summary = build_summary(*opened->store, opened->job, opened->range, rules);
  if (!summary) return summary.error();
  const auto outline = build_job_outline(*opened->store, opened->job, context.now);
  if (!outline) return outline.error();
  const auto series = build_series_view(*opened->store, opened->job, opened->range,
                                        {.metrics = outline->metrics,
                                         .aggregation = Aggregation::kMean,
                                         .has_totals = false,
                                         .most_lines = kLinesInAChart},
                                        rules);
  if (!series) return series.error();
  const auto code = build_code_view(*opened->store, opened->job, opened->range, {}, rules, PageKind::kSaved);
  if (!code) return code.error();
  const std::string page = saved_page(opened->job.name, {{"outline", outline_json(*outline)},
                                                         {"report", report_json(summary->report)},
                                                         {"summary", summary_json(*summary)},
                                                         {"series", series_json(*series)},
                                                         {"stacks", code_view_json(*code)},
                                                         {"guide", guide_json(*build_guide("all"))}});
  return context.save("--html", context.arguments.text("--html"), page);
}

Result<void> report_on_array(const Context& context, const std::vector<OpenJob>& tasks) {
  std::vector<Job> jobs;
  jobs.reserve(tasks.size());
  for (const OpenJob& task : tasks) jobs.push_back(task.job);
  warn_of(add_summaries(*tasks[0].store, jobs, context.settings.rules));
  return print(array_text(as_listed(std::move(jobs)), terminal_for_tables(context)));
}

Result<void> report(Context& context) {
  if (context.arguments.has("--html")) return save_as_page(context);
  const auto request = parse_range(context);
  if (!request) return request.error();
  const auto jobs = open_jobs(context, context.arguments.operands);
  if (!jobs) return jobs.error();
  const bool is_array = context.arguments.operands.size() == 1 && jobs->size() > 1;
  const bool wants_details =
      context.arguments.has("--all") || request->window || request->start || request->end;
  if (is_array && !wants_details && !context.is_machine_readable()) return report_on_array(context, *jobs);
  for (const auto& [store, job] : *jobs) {
    const auto range = resolve_range(job, *request, context.now);
    if (!range) return range.error();
    const auto answer = build_report(*store, job, *range, context.settings.rules);
    if (!answer) return answer.error();
    const auto text = [&] {
      return report_text(*answer, context.terminal(), context.arguments.has("--all"));
    };
    auto printed = &job == &jobs->front().job ? Result<void>() : print(answer_separator(context.format));
    if (printed) printed = context.print_answer(report_answer(*answer, text));
    if (!printed) return printed;
  }
  return {};
}

}  // namespace

Command report_command() {
  return {"report",
          "Say what limited a job, or the GPUs in a log, and what to try",
          job_operands(),
          std::vector<Option>{{"--all", "", "Show every GPU and worker, however many"},
                              {"--html", "FILE", "Write the whole job as one page to mail or attach"},
                              share_arguments_option()} +
              range_options() + log_options() + model_options(),
          "  flopwatch report\n  flopwatch report gpu-log.csv\n  flopwatch report dmon.log --interval 1s",
          report};
}

}  // namespace fw
