#include <algorithm>

#include "cli/agent_options.h"
#include "cli/recording_options.h"
#include "core/text.h"
#include "operate/slurm_diagnosis.h"
#include "os/clock.h"
#include "record/agent/gpu_table.h"
#include "record/diagnosis.h"
#include "render/csv.h"
#include "render/json.h"
#include "render/upkeep_text.h"
#include "store/prometheus/diagnosis.h"

namespace fw {
namespace {

std::vector<Check> check_settings(const Context& context) {
  const std::vector<std::string>& files = context.settings.files;
  std::vector<Check> checks;
  checks.reserve(context.settings_problems.size() + 1);
  for (const std::string& problem : context.settings_problems)
    checks.push_back({"settings", "Settings", Check::Status::kFault, problem,
                      "Correct it. Until then, run ignores it and other commands stop."});
  if (checks.empty())
    checks.push_back({"settings", "Settings", Check::Status::kOk,
                      files.empty() ? "There is no settings file, so the defaults hold."
                                    : fmt::format("Read from {}.", join(files, " and "))});
  return checks;
}

Result<void> doctor(Context& context) {
  auto options = parse_source_options(context);
  if (!options) return options.error();
  std::vector<Check> checks = check_settings(context);
  checks.push_back(check_store(context.settings.store));
  const Settings& settings = context.settings;
  const AgentOptions agent = parse_agent_state(context);
  // First, since no tool can be started once the sources have been stopped.
  const std::vector<Check> slurm = diagnose_slurm(
      {settings.site_store.empty() ? settings.store : settings.site_store, settings.ledger_address(),
       agent.heartbeat_file(), agent.interval, context.now, context.arguments.has("--state-dir"),
       context.environment, agent.host_root, agent.node, agent.gpu_order,
       GpuTable::read(agent.state_folder + "/gpus", agent.host_root).units()});
  for (Check& check : diagnose_machine(std::move(*options))) checks.push_back(std::move(check));
  checks.insert(checks.end(), slurm.begin(), slurm.end());
  for (Check& check : diagnose_engine(settings.engine, wall_time())) checks.push_back(std::move(check));
  const auto printed = print(context.format == Format::kJson  ? checks_json(checks)
                             : context.format == Format::kCsv ? checks_csv(checks)
                                                              : checks_text(checks, context.terminal()));
  const auto faults = std::count_if(checks.begin(), checks.end(),
                                    [](const Check& check) { return check.status == Check::Status::kFault; });
  return !printed || faults == 0 ? printed
                                 : Error{.message = "found " + counted(faults, "fault"), .is_fault = true};
}

}  // namespace

Command doctor_command() {
  return {
      "doctor",
      "Say what can be measured on this machine, what cannot, and the fix",
      {},
      std::vector<Option>{{"--remote-write", "URL", "Also check that this engine takes what is recorded"}} +
          source_options() + agent_state_options(),
      "  flopwatch doctor\n  srun --gres=gpu:1 flopwatch doctor",
      doctor,
      BadSettings::kHandled};
}

}  // namespace fw
