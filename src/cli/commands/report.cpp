#include "cli/job_options.h"
#include "cli/model_options.h"
#include "render/csv.h"
#include "render/json.h"
#include "render/report_text.h"

namespace fw {
namespace {

Result<void> report(Context& context) {
  const auto request = parse_range(context);
  if (!request) return request.error();
  const auto jobs = open_jobs(context, context.arguments.operands);
  if (!jobs) return jobs.error();
  for (const auto& [store, job] : *jobs) {
    const auto range = resolve_range(job, *request, context.now);
    if (!range) return range.error();
    const auto answer = build_report(*store, job, *range, context.settings.rules);
    if (!answer) return answer.error();
    const std::string text = context.format == Format::kJson ? report_json(*answer)
                             : context.format == Format::kCsv
                                 ? report_csv(*answer)
                                 : report_text(*answer, context.terminal(), context.arguments.has("--all"));
    const bool needs_gap = &job != &jobs->front().job && context.format != Format::kJson;
    if (auto printed = print(needs_gap ? "\n" + text : text); !printed) return printed;
  }
  return {};
}

}  // namespace

Command report_command() {
  return {"report",
          "Say what limited a job, or the GPUs in a log, and what to try",
          job_operands(),
          std::vector<Option>{{"--all", "", "Show every GPU and worker, however many"}} + range_options() +
              log_options() + model_options(),
          "  flopwatch report\n  flopwatch report gpu-log.csv\n  flopwatch report dmon.log --interval 1s",
          report};
}

}  // namespace fw
