#include <utility>

#include "cli/options/agent_options.h"
#include "cli/options/job_options.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "features/health/health_output.h"
#include "features/health/health_run.h"

namespace fw {
namespace {

Result<void> conclude(const Context& context, const std::string& name, const HealthChecks& checks,
                      const std::vector<std::string>& actions) {
  const auto printed = context.print_answer(
      health_answer(name, checks, actions, context.terminal(), context.arguments.has("--all")));
  return printed ? health_outcome(checks) : printed;
}

Result<void> judge_files(const Context& context) {
  for (const char* option : {"--diag", "--drain", "--resume", "--clear"}) {
    if (context.arguments.has(option)) return misuse("{} is for this node, and not for files", option);
  }
  auto logs = read_logs(context, context.arguments.operands);
  if (!logs) return logs.error();
  const auto checks =
      judge_saved_output(*logs->documents(logs->job()), logs->events(logs->job()).value_or({}));
  return checks ? conclude(context, logs->job().name, *checks, {}) : checks.error();
}

Result<void> health(Context& context, HealthSettings settings, const DrainSettings& drain,
                    AgentOptions agent) {
  const Arguments& arguments = context.arguments;
  if (!arguments.operands.empty()) return judge_files(context);
  const std::string level = arguments.text("--diag");
  if (arguments.has("--diag") && !is_one_of(level, {"1", "2", "3", "4"}))
    return misuse("--diag is 1, 2, 3 or 4");
  const auto gpus = parse_integer(arguments.text("--gpus"));
  if (gpus) settings.gpus = static_cast<double>(*gpus);
  if (settings.gpus < 0 || (arguments.has("--gpus") && !gpus))
    return misuse("--gpus is the number of GPUs that the node should have");
  if (!arguments.text("--node").empty()) agent.node = arguments.text("--node");
  const auto checked = check_this_node({.settings = std::move(settings),
                                        .drain = drain,
                                        .stores = context.settings,
                                        .agent = complete_agent_options(context, std::move(agent)),
                                        .diagnostic_level = level.empty() ? 0 : level[0] - '0',
                                        .clears = arguments.has("--clear"),
                                        .drains = arguments.has("--drain"),
                                        .resumes = arguments.has("--resume"),
                                        .is_dry_run = arguments.has("--dry-run")});
  if (!checked) return checked.error();
  const Result<std::string>& action = checked->action;
  if (!action) complain(action.error().message);
  const auto outcome =
      conclude(context, checked->node, checked->checks,
               action && !action->empty() ? std::vector{*action} : std::vector<std::string>());
  return outcome && !action ? fail("the scheduler was not changed") : outcome;
}

}  // namespace

Command health_command() {
  return {
      "health",
      "Check this node's hardware, or saved kernel logs, diagnostics and fabric counters",
      {"FILE", "Saved output to judge in place of this node", 0, kAnyNumber},
      std::vector<Option>{{"--diag", "LEVEL", "Also run dcgmi diag, at level 1 to 4"},
                          {"--gpus", "COUNT", "How many there should be (default: the most that it has had)"},
                          {"--drain", "", "Take the node out of service if its hardware is at fault"},
                          {"--resume", "", "Put it back if it is sound, and flopwatch took it out"},
                          {"--dry-run", "", "Only say what a drain or resume would do, and write nothing"},
                          {"--clear", "", "After a repair: take the node as it is now for normal"},
                          {"--node", "NAME", "This node's name in the scheduler"},
                          {"--all", "", "Show every check that passed, however many"}} +
          agent_state_options(),
      "  flopwatch health\n  flopwatch health --diag 3 --drain\n  dmesg -T | flopwatch health -",
      [](Context& context, const Settings& all) {
        return health(context, all.health, all.drain, all.agent);
      }};
}

}  // namespace fw
