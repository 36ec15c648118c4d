#include "cli/context.h"
#include "core/base/text.h"
#include "features/guide/guide_output.h"

namespace fw {
namespace {

Result<void> show_guide(Context& context) {
  const auto guide = build_guide(join(context.arguments.operands, " "));
  return guide ? context.print_answer(guide_answer(*guide, context.terminal())) : guide.error();
}

}  // namespace

Command guide_command() {
  return {"guide",
          "Explain the metrics, common patterns, and which profiler to run next",
          {"TOPIC",
           "Words to search for; a metric, state, cause, finding or profiler; or metrics, patterns, "
           "profilers, all",
           0, kAnyNumber},
          {},
          "  flopwatch guide data loader\n  flopwatch guide starved\n  flopwatch guide gpu_sm_active\n  "
          "flopwatch guide nsys",
          show_guide,
          BadSettings::kStop,
          "guide has no CSV form. Use -o json"};
}

}  // namespace fw
