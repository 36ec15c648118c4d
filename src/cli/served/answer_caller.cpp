#include "cli/served/answer_caller.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/program.h"
#include "cli/served/caller.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "os/process/tool.h"

namespace fw {
namespace {

constexpr const char* kQueryVariable = "FLOPWATCH_CALLER_QUERY";
constexpr const char* kViewerVariable = "FLOPWATCH_CALLER";

// The C library would take a path for a zone.
bool is_plain_zone(std::string_view zone) {
  return !zone.starts_with('/') && !zone.starts_with(':') && !contains(zone, "..") &&
         std::ranges::all_of(zone, [](char c) {
           return is_letter(c) || is_digit(c) || contains("/_+-,.:<>", std::string_view(&c, 1));
         });
}

Result<std::vector<std::string>> variables_for(const Fields& query, const Viewer& viewer) {
  std::string asked = "?";
  for (const auto& [name, value] : query) asked += fmt::format("{}={}&", name, percent_encoded(value));
  std::vector<std::string> rights = {viewer.user, viewer.sees_all ? "all" : "own"};
  rights.insert(rights.end(), viewer.accounts.begin(), viewer.accounts.end());
  std::vector<std::string> variables = {fmt::format("{}={}", kQueryVariable, asked),
                                        fmt::format("{}={}", kViewerVariable, pack_texts(rights))};
  const std::string zone = label_value(query, "zone");
  if (!is_plain_zone(zone)) return misuse("{} is no time zone such as Europe/Paris", quoted_excerpt(zone));
  if (!zone.empty()) variables.push_back("TZ=" + zone);
  return variables;
}

Result<Caller> caller_in(const Environment& environment, const Fields& query) {
  const std::vector<std::string> rights = unpack_texts(environment.text(kViewerVariable));
  if (rights.size() < 2) return misuse("only serve itself sets {}", kViewerVariable);
  // As the kernel has a terminal's size.
  const auto columns = static_cast<std::uint16_t>(parse_integer(label_value(query, "columns")).value_or(0));
  return Caller{
      {rights[0], rights[1] == "all", {rights.begin() + 2, rights.end()}}, query.contains("color"), columns};
}

}  // namespace

RunCommand command_runner(const Context& context) {
  std::vector<std::string> serve = {"/proc/self/exe", "serve"};
  for (const char* option : {"--store", "--ledger", "--config", "--host-root"}) {
    if (context.arguments.has(option)) serve.insert(serve.end(), {option, context.arguments.text(option)});
  }
  return [serve](const Fields& query, const Viewer& viewer,
                 const std::stop_token& abandoned) -> Result<CommandOutcome> {
    auto variables = variables_for(query, viewer);
    if (!variables) return variables.error();
    std::string output;
    const auto take = [&](std::string_view more) {
      output += more;
      return output.size() > limit::kReply.most ? limit::kReply.refusal() : Result<void>();
    };
    ToolRun run = run_tool(serve, {.time_limit = 10 * kMinute,
                                   .environment = std::move(*variables),
                                   .take = take,
                                   .errors_kept = 1 << 20,
                                   .keeps_folder = true,
                                   .stop = abandoned});
    if (output.size() > limit::kReply.most) return misuse("{}. Ask for less", run.failure);
    if (!run.exit_code) return fail("the command {}", run.failure);
    return CommandOutcome{*run.exit_code, std::move(output), std::move(run.output)};
  };
}

bool has_caller(const Environment& environment) { return environment.has(kViewerVariable); }

Result<void> answer_caller(const Context& context, Settings settings) {
  const Fields query = parse_query(context.environment.text(kQueryVariable));
  const auto caller = caller_in(context.environment, query);
  if (!caller) return caller.error();
  const std::vector<Command> commands = all_commands();
  const auto command = std::ranges::find(commands, label_value(query, "name"), &Command::name);
  const Error refusal = misuse("the server does not run {}", quoted_excerpt(label_value(query, "name")));
  auto arguments = command == commands.end() ? refusal : arguments_in(query, *command);
  if (!arguments) return arguments.error();
  if (!is_served(*arguments)) return refusal;
  if (query.contains("output")) arguments->options["--output"] = {query.at("output")};
  settings.shares_arguments = arguments->has("--share-arguments");
  return run_with_settings(*arguments, context.environment, settings, {}, &*caller);
}

}  // namespace fw
