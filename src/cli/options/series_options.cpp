#include "cli/options/series_options.h"

#include "core/base/text.h"
#include "query/series/metric_selection.h"

namespace fw {

std::vector<Option> series_options() {
  return {{"-m,--metric", "KEY", "Metrics to show; 'flopwatch catalogue' lists them"},
          {"-g,--group", "GROUP", "Every metric of a group"},
          {"--node", "NAME", "Only these nodes"},
          {"--pod,--worker", "NAME", "Only these workers"},
          {"--gpu", "INDEX", "Only these GPUs, by index or UUID"},
          {"--agg", "HOW", "How samples are merged into one point: instant (the default), mean, max or min"},
          {"--total", "", "One job-wide series for each metric"}};
}

Result<SeriesRequest> parse_series_request(const Arguments& arguments) {
  const auto metrics = select_metrics(arguments.list("--metric"), arguments.list("--group"));
  if (!metrics) return metrics.error();
  const auto aggregation =
      arguments.has("--agg") ? parse_aggregation(arguments.text("--agg")) : Aggregation::kInstant;
  if (!aggregation)
    return misuse("--agg is instant, mean, max or min, not {}", quoted_excerpt(arguments.text("--agg")));
  return SeriesRequest{
      *metrics,     arguments.list("--node"), arguments.list("--worker"), arguments.list("--gpu"),
      *aggregation, arguments.has("--total")};
}

}  // namespace fw
