#include "cli/job_options.h"
#include "cli/model_options.h"
#include "core/text.h"
#include "query/metric_selection.h"
#include "render/csv.h"
#include "render/json.h"
#include "render/series_text.h"

namespace fw {
namespace {

Result<SeriesRequest> parse_request(const Arguments& arguments) {
  const auto metrics = select_metrics(arguments.list("--metric"), arguments.list("--group"));
  if (!metrics) return metrics.error();
  const auto aggregation =
      arguments.has("--agg") ? parse_aggregation(arguments.text("--agg")) : Aggregation::kInstant;
  if (!aggregation)
    return misuse("--agg is instant, mean, max or min, not {}", quoted_excerpt(arguments.text("--agg")));
  return SeriesRequest{metrics->empty() ? default_metrics() : *metrics,
                       arguments.list("--node"),
                       arguments.list("--worker"),
                       arguments.list("--gpu"),
                       *aggregation,
                       arguments.has("--total")};
}

Result<void> get(Context& context) {
  const Arguments& arguments = context.arguments;
  const auto request = parse_request(arguments);
  if (!request) return request.error();
  const auto opened = open_job_in_range(context, arguments.operands);
  if (!opened) return opened.error();
  const auto view =
      build_series_view(*opened->store, opened->job, opened->range, *request, context.settings.rules);
  if (!view) return view.error();
  if (context.format == Format::kJson) return print(series_json(*view));
  if (context.format == Format::kCsv) return print(series_csv(*view));
  return print(series_text(*view, context.terminal(), arguments.has("--metric") || arguments.has("--group")));
}

}  // namespace

Command get_command() {
  return {"get",
          "Show a job's metrics: last, min, mean, max and their course",
          job_operands(),
          std::vector<Option>{{"-m,--metric", "KEY", "Metrics to show; 'flopwatch catalogue' lists them"},
                              {"-g,--group", "GROUP", "Every metric of a group"},
                              {"--node", "NAME", "Only these nodes"},
                              {"--pod,--worker", "NAME", "Only these workers"},
                              {"--gpu", "INDEX", "Only these GPUs, by index or UUID"},
                              {"--agg", "HOW", "A step's value: instant (the default), mean, max or min"},
                              {"--total", "", "One job-wide series for each metric"}} +
              range_options() + log_options() + model_options(),
          "  flopwatch get -m gpu_power --window 1h --agg max\n  flopwatch get train.py --group cpu -o csv",
          get};
}

}  // namespace fw
