#include "cli/program.h"

#include <unistd.h>
#include <csignal>
#include "cli/arguments.h"
#include "cli/context.h"
#include "cli/options/model_options.h"
#include "cli/out_of_resources.h"
#include "cli/served/ask_server.h"
#include "cli/settings/service.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "os/process/clock.h"

namespace fw {
namespace {

constexpr unsigned kHookPatience = 4;  // Seconds. Reading the settings can hang too.
constexpr int kFailed = 1, kUsage = 2, kFoundFault = 3;
constexpr int kRunItselfFailed = 125;  // Apart from any status that the wrapped command is likely to give.

Result<Format> parse_format(const Arguments& arguments) {
  const std::string name = arguments.text("--output");
  if (!arguments.has("--output") || name == "table") return Format::kTable;
  if (name == "json") return Format::kJson;
  if (name == "csv") return Format::kCsv;
  return misuse("-o is table, json or csv, not {}", quoted_excerpt(name));
}

Result<void> execute(const ParsedCommandLine& parsed) {
  if (parsed.error) return *parsed.error;
  if (!parsed.reply.empty()) return print(parsed.reply);
  const Command& command = *parsed.arguments.command;
  const Environment environment = Environment::of_this_process();
  std::vector<std::string> problems;
  Settings settings = load_settings(parsed.arguments, environment, problems);
  if (command.bad_settings == BadSettings::kStop && !problems.empty())
    return misuse("{}", join(problems, "\nflopwatch: "));
  if (command.bad_settings == BadSettings::kWarn) warn_of(problems);
  if (auto entered = enter_service(parsed.arguments, settings); !entered) return entered;
  return run_with_settings(parsed.arguments, environment, settings, std::move(problems), nullptr);
}

}  // namespace

Result<void> run_with_settings(const Arguments& arguments, const Environment& environment, Settings& settings,
                               std::vector<std::string> problems, const Caller* caller) {
  const Command& command = *arguments.command;
  const auto format = parse_format(arguments);
  if (!format) return format.error();
  auto model = parse_model_options(arguments);
  if (!model) return model.error();
  settings.rules.model = std::move(*model);
  if (*format == Format::kCsv && !command.csv_refusal.empty()) return misuse("{}", command.csv_refusal);
  Context context{arguments, environment, settings, *format, wall_time(), std::move(problems), caller};
  // `top` asks for each of its screens itself.
  if (command.name != "top" && is_for_server(context)) return run_on_server(context);
  return command.run.index() == 0 ? std::get<0>(command.run)(context)
                                  : std::get<1>(command.run)(context, settings);
}

std::vector<Command> all_commands() {
  std::vector<Command> all;
  const auto add = [&](const char* group, std::vector<Command> commands) {
    for (Command& command : commands) all.emplace_back(std::move(command)).group = group;
  };
  add("For researchers, to watch a job and speed it up",
      {run_command(), attach_command(), top_command(), report_command(), stacks_command(), compare_command(),
       summary_command(), guide_command(), mfu_command(), doctor_command()});
  add("For researchers, to look through jobs and keep their numbers",
      {list_command(), serve_command(), link_command(), get_command(), plot_command(), catalogue_command(),
       export_command(), import_command(), prune_command()});
  add("For operators of a cluster",
      {agent_command(), slurm_command(), jobstats_command(), alerts_command(), health_command(),
       suspects_command(), baseline_command(), idle_command(), power_command()});
  add("For group leaders, and whoever pays", {usage_command(), digest_command()});
  return all;
}

int run_program(std::vector<std::string> words) {
  exit_when_exhausted(kFailed);
  const std::vector<Command> commands = all_commands();
  if (!words.empty() && base_name(words[0]) == "jobstats") {
    words[0] = "jobstats";
  } else if (!words.empty()) {
    words.erase(words.begin());
  }
  // Slurm drains a node whose hook fails, be it only by a slip in its options.
  const auto has_word = [&](const char* word) { return std::count(words.begin(), words.end(), word) > 0; };
  const bool may_be_hook = has_word("slurm") && (has_word("prolog") || has_word("epilog"));

  const ParsedCommandLine parsed = parse_command_line(std::move(words), commands);
  const bool wraps_a_command = parsed.arguments.command && parsed.arguments.command->operands.is_a_command;
  const bool is_hook =
      may_be_hook && (!parsed.arguments.command || parsed.arguments.command->name == "slurm");
  exit_when_exhausted(is_hook ? 0 : wraps_a_command ? kRunItselfFailed : kFailed);
  if (is_hook) {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGALRM, [](int) { std::_Exit(0); });
    ::alarm(kHookPatience);
  }
  const Result<void> outcome = execute(parsed);
  if (outcome) return 0;
  complain(outcome.error().message);
  if (is_hook) return 0;
  return wraps_a_command              ? kRunItselfFailed
         : outcome.error().is_usage() ? kUsage
         : outcome.error().is_fault() ? kFoundFault
                                      : kFailed;
}

}  // namespace fw
