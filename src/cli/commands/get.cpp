#include "cli/options/job_options.h"
#include "cli/options/model_options.h"
#include "cli/options/series_options.h"
#include "query/series/metric_selection.h"
#include "render/series/series.h"

namespace fw {
namespace {

Result<void> get(Context& context) {
  const Arguments& arguments = context.arguments;
  auto request = parse_series_request(arguments);
  if (!request) return request.error();
  if (request->metrics.empty()) request->metrics = default_metrics();
  const auto opened = open_job_in_range(context, arguments.operands);
  if (!opened) return opened.error();
  const auto view =
      build_series_view(*opened->store, opened->job, opened->range, *request, context.settings.rules);
  if (!view) return view.error();
  for (const std::string& note : view->quality.notes) complain(note);
  return context.print_answer(
      series_answer(*view, context.terminal(), arguments.has("--metric") || arguments.has("--group")));
}

}  // namespace

Command get_command() {
  return {"get",
          "Show a job's metrics: last, min, mean, max and a small chart",
          job_operands(),
          series_options() + range_options() + log_options() + model_options(),
          "  flopwatch get -m gpu_power --window 1h --agg max\n  flopwatch get train.py --group cpu -o csv",
          get};
}

}  // namespace fw
