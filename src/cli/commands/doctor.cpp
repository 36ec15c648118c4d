#include <algorithm>

#include "cli/arguments.h"
#include "cli/options/agent_options.h"
#include "cli/options/job_options.h"
#include "cli/options/recording_options.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "features/doctor/answers/record_answers.h"
#include "features/doctor/diagnosis.h"
#include "features/doctor/doctor_output.h"
#include "features/doctor/engine_diagnosis.h"
#include "features/doctor/server_diagnosis.h"
#include "features/doctor/slurm_diagnosis.h"
#include "os/process/clock.h"
#include "record/agent/gpu_table.h"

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

Result<AnswerOptions> parse_answer_options(const Context& context) {
  constexpr Millis kUsualInterval = 250, kShortestInterval = 10;
  constexpr double kUsualSeconds = 10, kDay = 86400;
  const Arguments& arguments = context.arguments;
  if (const auto named = check_output_file(arguments, "--record"); !named) return named.error();
  for (const char* option : {"--dcgm-exporter", "--remote-write"}) {
    if (arguments.has(option))
      return misuse("--record saves only what this machine's drivers say, not {}", option);
  }
  const auto seconds = arguments.has("--seconds") ? parse_number(arguments.text("--seconds")) : kUsualSeconds;
  if (!seconds || *seconds <= 0 || *seconds > kDay)
    return misuse("--seconds: {} is not a number above 0 and up to {}",
                  quoted_excerpt(arguments.text("--seconds")), kDay);
  const auto interval = duration_option(context, "--interval");
  if (!interval) return interval.error();
  if (interval->value_or(kUsualInterval) < kShortestInterval)
    return misuse("--interval: the shortest is {}", format_duration(kShortestInterval));
  return AnswerOptions{.path = arguments.text("--record"),
                       .host_root = context.settings.host_root,
                       .program_version = std::string(trim(parse_command_line({"--version"}, {}).reply)),
                       .environment = context.environment,
                       .duration = static_cast<Millis>(*seconds * kSecond),
                       .interval = interval->value_or(kUsualInterval)};
}

Result<void> record(const Context& context) {
  const auto options = parse_answer_options(context);
  const auto totals = options ? record_answers(*options) : options.error();
  if (!totals) return totals.error();
  complain(fmt::format("saved {} in {}{}", counted(totals->answers, "answer"), printable(options->path),
                       totals->unanswered == 0
                           ? ""
                           : fmt::format(", and {} that got none", counted(totals->unanswered, "question"))));
  return {};
}

Result<void> doctor(Context& context, const RecordingSettings& recording, const AgentOptions& configured) {
  if (context.arguments.has("--record")) return record(context);
  if (context.arguments.has("--seconds") || context.arguments.has("--interval"))
    return misuse("--seconds and --interval need --record");
  auto options = parse_source_options(context, recording);
  if (!options) return options.error();
  std::vector<Check> checks = check_settings(context);
  checks.push_back(check_store(context.settings.store, context.settings.host_root));
  const CommonSettings& settings = context.settings;
  const AgentOptions agent = complete_agent_options(context, configured);
  // First, since no tool can be started once the sources have been stopped.
  const std::vector<Check> slurm =
      diagnose_slurm({settings.site_store.empty() ? settings.store : settings.site_store,
                      settings.ledger_address(), agent.heartbeat_file(), agent.interval, context.now,
                      context.arguments.has("--state-dir"), context.environment, agent.host_root, agent.node,
                      agent.gpu_order, GpuTable::read(agent.state_folder + "/gpus", agent.host_root).units(),
                      settings.store_owner, settings.asks_site_server});
  for (Check& check : diagnose_machine(std::move(*options))) checks.push_back(std::move(check));
  checks.insert(checks.end(), slurm.begin(), slurm.end());
  if (settings.service.url && !settings.server)
    checks.push_back(diagnose_server(context.server_client(complain)));
  for (Check& check : diagnose_engine(settings.engine, wall_time())) checks.push_back(std::move(check));
  const auto printed = context.print_answer(doctor_answer(checks, context.terminal()));
  const auto faults = std::ranges::count(checks, Check::Status::kFault, &Check::status);
  return !printed || faults == 0
             ? printed
             : Error{.message = "found " + counted(faults, "fault"), .kind = ErrorKind::kFault};
}

}  // namespace

Command doctor_command() {
  return {
      "doctor",
      "Say what can be measured on this machine, what cannot, and the fix",
      {},
      std::vector<Option>{
          {"--remote-write", "URL", "Also check that this engine takes what is recorded"},
          {"--record", "FILE", "Check nothing, and save the drivers' raw answers for a bug report"},
          {"--seconds", "N", "How long --record goes on (default: 10)"},
          {"--interval", "DURATION", "The time between its samples (default: 250ms)"}} +
          source_options() + agent_state_options(),
      "  flopwatch doctor\n  srun --gres=gpu:1 flopwatch doctor\n  flopwatch doctor --record answers.jsonl",
      [](Context& context, const Settings& all) { return doctor(context, all.recording, all.agent); },
      BadSettings::kHandled};
}

}  // namespace fw
