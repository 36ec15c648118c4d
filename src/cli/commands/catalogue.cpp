#include "cli/context.h"
#include "query/metric_selection.h"
#include "render/csv.h"
#include "render/json.h"
#include "render/list_text.h"

namespace fw {
namespace {

Result<void> show_catalogue(Context& context) {
  const Arguments& arguments = context.arguments;
  const Format format = context.format;
  const std::vector<std::string> groups = arguments.list("--group");
  if (arguments.has("--group") && groups.empty()) {
    return print(format == Format::kJson  ? groups_json()
                 : format == Format::kCsv ? groups_csv()
                                          : groups_text(context.terminal()));
  }
  const auto metrics = select_metrics(
      arguments.operands, groups.empty() && arguments.operands.empty() ? metric_groups() : groups);
  if (!metrics) return metrics.error();
  return print(format == Format::kJson  ? catalogue_json(*metrics)
               : format == Format::kCsv ? catalogue_csv(*metrics)
                                        : catalogue_text(*metrics, context.terminal()));
}

}  // namespace

Command catalogue_command() {
  return {"catalogue",
          "List the metrics and what they mean",
          {"KEY", "Only these metrics", 0, kAnyNumber},
          {{"-g,--group", "GROUP", "Only this group; with no name, list the groups", true}},
          "  flopwatch catalogue --group\n  flopwatch catalogue --group gpu-memory",
          show_catalogue};
}

}  // namespace fw
