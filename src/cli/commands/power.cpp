#include <algorithm>

#include "cli/options/agent_options.h"
#include "cli/options/job_options.h"
#include "cli/options/picture.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "features/power/power_caps.h"
#include "features/power/power_output.h"

namespace fw {
namespace {

using Gpus = std::vector<PowerControl*>;

Result<double> parse_watts(std::string_view text) {
  const auto watts =
      parse_number(trim(text.ends_with('W') || text.ends_with('w') ? text.substr(0, text.size() - 1) : text));
  return watts ? Result(*watts) : misuse("{} is no number of watts, such as 300", quoted_excerpt(text));
}

Result<Gpus> chosen_gpus(const Arguments& arguments, const PowerControls& all) {
  const bool takes_all = !arguments.has("--gpus") || arguments.text("--gpus") == "all";
  std::vector<std::string> wanted = takes_all ? std::vector<std::string>() : arguments.list("--gpus");
  Gpus gpus;
  for (const auto& gpu : all) {
    const PowerLimit limit = gpu->limit();
    if (takes_all || std::erase(wanted, limit.gpu) + std::erase(wanted, limit.id) > 0)
      gpus.push_back(gpu.get());
  }
  if (!wanted.empty() || gpus.empty())
    return misuse("--gpus: there is no GPU {}", quoted_excerpt(wanted.empty() ? "" : wanted[0]));
  return gpus;
}

Result<PowerCaps::SweepPlan> plan_sweep(const Context& context) {
  constexpr std::int64_t kRepeatsUpTo = 100;
  const Arguments& arguments = context.arguments;
  PowerCaps::SweepPlan plan{.command = {arguments.operands.begin() + 1, arguments.operands.end()},
                            .output_to_stderr = context.is_machine_readable(),
                            .on_message = complain};
  if (plan.command.empty()) return misuse("give the command: flopwatch power sweep -- python train.py");
  for (const std::string& text : arguments.list("--caps")) {
    const auto cap = parse_watts(text);
    if (!cap) return cap.error();
    plan.caps.push_back(*cap);
  }
  if (arguments.has("--repeat")) plan.repeats = parse_integer(arguments.text("--repeat")).value_or(0);
  if (plan.repeats < 1 || plan.repeats > kRepeatsUpTo)
    return misuse("--repeat is a number from 1 to {}", kRepeatsUpTo);
  if (const auto checked = check_picture_file(arguments); !checked) return checked.error();
  auto account = account_for_sweep(context.environment, arguments.text("--user"));
  if (!account) return account.error();
  plan.account = std::move(*account);
  return plan;
}

Result<void> sweep(const Context& context, PowerCaps& caps, const Gpus& gpus,
                   const PowerCaps::SweepPlan& plan) {
  const auto swept = caps.sweep(gpus, plan);
  if (!swept) return swept.error();
  // The plot is the user's file, and goes only where they may write.
  auto outcome = plan.account ? become(*plan.account) : Result<void>();
  if (outcome && !swept->points.empty())
    outcome = context.print_answer(sweep_answer(*swept, context.terminal()));
  if (outcome && !swept->points.empty() && context.arguments.has("--out"))
    outcome = save_picture(context, context.arguments.text("--out"), draw_sweep(*swept));
  return swept->stopped.empty() ? outcome
                                : fail("the sweep stopped: {}. The caps are as before", swept->stopped);
}

// Empty for the default.
Result<std::optional<double>> cap_to_set(const Context& context, std::optional<double> configured) {
  const auto& operands = context.arguments.operands;
  if (operands[0] == "reset") return std::optional<double>();
  if (operands.size() == 1)
    return configured ? Result(configured) : misuse("give the watts, or set power.cap");
  const auto watts = parse_watts(operands[1]);
  return watts ? Result(std::optional(*watts)) : watts.error();
}

Result<void> power(Context& context, std::optional<double> configured_cap, const std::string& state_folder) {
  const auto& operands = context.arguments.operands;
  const std::string action = operands.empty() ? "show" : operands[0];
  const std::vector<std::string> actions = {"show", "set", "reset", "sweep"};
  if (std::count(actions.begin(), actions.end(), action) == 0)
    return misuse("power takes {}, not {}.{}", join(actions, ", "), quoted_excerpt(action),
                  did_you_mean(action, actions));
  if (action != "sweep" && operands.size() > (action == "set" ? 2 : 1))
    return misuse("power {} does not take {} there", action, quoted_excerpt(operands.back()));
  const auto plan = action == "sweep" ? plan_sweep(context) : PowerCaps::SweepPlan();
  const auto watts =
      is_one_of(action, {"set", "reset"}) ? cap_to_set(context, configured_cap) : std::optional<double>();
  if (!plan || !watts) return plan ? watts.error() : plan.error();

  if (action == "sweep") hold_stop_signals();
  const auto all = find_power_controls(context.settings.host_root);
  const auto gpus = all ? chosen_gpus(context.arguments, *all) : all.error();
  if (!gpus) return gpus.error();
  if (action != "show" || PowerCaps::has_something_to_restore(state_folder)) {
    std::vector<std::string> restored;
    auto caps = PowerCaps::open(state_folder, *all, restored);
    for (const std::string& line : restored) complain("a sweep was killed. " + line);
    if (!caps && action != "show") return caps.error();
    if (!caps) complain("warning: " + caps.error().message);
    if (action == "sweep") return sweep(context, *caps, *gpus, *plan);
    if (auto done = action == "show" ? Result<void>() : caps->set(*gpus, *watts); !done) return done;
    if (action == "set") {
      for (const std::string& line : caps->keep(*gpus)) complain(line);
    }
  }
  std::vector<PowerLimit> limits;
  for (const PowerControl* gpu : *gpus) limits.push_back(gpu->limit());
  return context.print_answer(power_answer(limits, context.terminal()));
}

}  // namespace

Command power_command() {
  return {"power",
          "Show and set power caps, and find the best one for a command",
          {"ACTION", "show (the default), set [WATTS], reset, or sweep -- COMMAND", 0, kAnyNumber},
          std::vector<Option>{
              {"--gpus", "LIST", "Indexes or UUIDs (default: all)"},
              {"--caps", "LIST", "For sweep: watts (default: five, down to half of the default cap)"},
              {"--repeat", "N", "For sweep: runs at each cap, of which the median counts"},
              {"--out", "FILE", "For sweep: a plot, as .png or .svg"},
              {"--user", "NAME", "For sweep by root without sudo: who runs the command"}} +
              agent_state_options(),
          "  flopwatch power\n  sudo flopwatch power set 500\n  sudo flopwatch power sweep --out sweep.png "
          "-- python train.py --steps 200",
          [](Context& context, const Settings& all) {
            return power(context, all.power_cap, all.agent.state_folder);
          }};
}

}  // namespace fw
