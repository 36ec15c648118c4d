#include "cli/context.h"
#include "render/guide_text.h"
#include "render/json.h"

namespace fw {
namespace {

Result<void> show_guide(Context& context) {
  if (context.format == Format::kCsv) return misuse("guide has no CSV form. Use -o json");
  const auto guide = build_guide(context.arguments.operands.empty() ? "" : context.arguments.operands[0]);
  if (!guide) return guide.error();
  return print(context.format == Format::kJson ? guide_json(*guide) : guide_text(*guide, context.terminal()));
}

}  // namespace

Command guide_command() {
  return {
      "guide",
      "Explain the metrics, common patterns, and which profiler to run next",
      {"TOPIC", "A metric, group, state, finding or profiler; or metrics, patterns, profilers, all", 0, 1},
      {},
      "  flopwatch guide starved\n  flopwatch guide gpu_sm_active\n  flopwatch guide nsys",
      show_guide};
}

}  // namespace fw
