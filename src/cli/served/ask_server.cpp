#include "cli/served/ask_server.h"

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cli/options/job_options.h"
#include "cli/options/picture.h"
#include "cli/served/caller.h"
#include "core/base/text.h"
#include "os/files/files.h"
#include "os/process/desktop.h"
#include "server/served_command.h"
#include "store/remote/store_with_server.h"

namespace fw {
namespace {

bool has_only_served_options(const Arguments& arguments) {
  return std::ranges::all_of(arguments.command->options, [&](const Option& option) {
    const std::string name(split(option.names, ',').back());
    return !arguments.has(name) || is_served(*arguments.command, name);
  });
}

bool needs_own_store(const Context& context) {
  if (!context.settings.asks_site_server) return false;
  auto own = context.open_local(context.now);
  const JobPage kept = own->jobs({}, {.limit = kAllJobs}).value_or({});
  if (std::ranges::none_of(kept.jobs, [](const Job& job) { return job.recordings > 0; })) return false;
  if (context.arguments.command->name == "alerts")
    return std::ranges::any_of(kept.jobs,
                               [](const Job& job) { return job.recordings > 0 && !job.has_ended(); });
  if (context.arguments.command->name == "list" || context.arguments.has("--tag")) return true;
  std::vector<std::string> references = context.arguments.operands;
  if (references.size() < (context.arguments.command->name == "compare" ? 2U : 1U))
    references.emplace_back("last");
  if (std::ranges::any_of(references, [&](const std::string& one) { return is_personal_job(*own, one); }))
    return true;
  // Whatever is wrong is said when the command runs.
  const auto silent = [](std::string_view) {};
  StoreWithServer both(std::move(own), context.server_client(silent), "", context.now, silent);
  return std::ranges::any_of(references, [&](const std::string& reference) {
    return std::ranges::any_of(find_stored_jobs(context, both, reference).value_or({}),
                               [&](const Job& job) { return both.holds(job); });
  });
}

// As TZ would name it on another machine. Empty for the server's own.
std::string name_of_zone(const Environment& environment) {
  constexpr std::string_view kZones = "zoneinfo/";
  std::string zone = environment.has("TZ") ? environment.text("TZ") : "/etc/localtime";
  if (zone.starts_with(':')) zone.erase(0, 1);
  if (!zone.starts_with('/')) return zone.empty() ? "UTC0" : zone;
  if (!contains(zone, kZones)) zone = link_target(zone);
  return contains(zone, kZones) ? zone.substr(zone.find(kZones) + kZones.size()) : "";
}

// A server may colour its lines, and do nothing else to a terminal.
std::string with_only_colours(std::string_view text) {
  std::string safe;
  while (true) {
    const std::size_t plain = std::min(text.find_first_of("\n\033"), text.size());
    safe += printable(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) return safe;
    const std::size_t end = text.starts_with("\033[") ? text.find_first_not_of("0123456789;", 2) : 0;
    const std::size_t size = end < text.size() && text[end] == 'm' ? end + 1 : 1;
    if (text[0] == '\n' || size > 1) safe += text.substr(0, size);
    text.remove_prefix(size);
  }
}

bool prints_its_file(const Arguments& arguments) {
  return arguments.text("--file") == "-" && arguments.has("--format");
}

bool names_a_file(const Arguments& arguments) {
  return !prints_its_file(arguments) &&
         std::ranges::any_of(kFileOptions, [&](const char* option) { return arguments.has(option); });
}

bool saves_files(const Arguments& arguments) {
  return arguments.command->name == "plot" || names_a_file(arguments);
}

bool is_name_of_chart(const std::string& name) {
  return (name.ends_with(".png") || name.ends_with(".svg") || name.ends_with(".html")) &&
         !name.starts_with('.') && std::ranges::all_of(name, [](char c) {
           return is_letter(c) || is_digit(c) || c == '.' || c == '-' || c == '_';
         });
}

// A server chooses no name but that of one chart in this folder, where the user gave none.
Result<void> save_served_files(const Context& context, const std::vector<ServedFile>& files) {
  const Arguments& arguments = context.arguments;
  if (files.empty()) return fail("the server sent no file");
  std::string path;
  for (const auto& [option, name, content] : files) {
    const bool is_named = std::ranges::count(kFileOptions, option) > 0 && arguments.has(option);
    if (!is_named && (names_a_file(arguments) || files.size() > 1 || !is_name_of_chart(name)))
      return fail("the server sent a file that was not asked for, {}", quoted_excerpt(name));
    path = is_named ? arguments.text(option) : name;
    if (auto saved = save_file(path, content); !saved) return saved;
  }
  return arguments.has("--open") ? open_on_desktop(path) : Result<void>();
}

Fields query_for(const Context& context) {
  Arguments arguments = context.arguments;
  if (prints_its_file(arguments)) arguments.options.erase("--file");
  if (saves_files(arguments) && context.settings.shares_arguments) arguments.options["--share-arguments"];
  for (std::string& operand : arguments.operands) operand = own_task_or(operand, context.environment);
  Fields query = query_of(arguments);
  query.insert({{"output", arguments.text("--output")},
                {"columns", std::to_string(context.columns_on(STDOUT_FILENO))},
                {"color", context.terminal().colour ? "1" : ""},
                {"zone", name_of_zone(context.environment)}});
  return query;
}

// Its messages are as one that `complain` is given.
Result<CommandOutcome> ask_server(const Context& context) {
  constexpr std::string_view kLead = "flopwatch: ";
  ServerClient server = context.server_client(complain);
  const auto body = server.get("command", query_for(context));
  if (!body) return body.error();
  const Fields answer = texts_in_json(*body);
  const auto status = parse_integer(label_value(answer, "status"));
  if (!status) return server.is_no_flopwatch();
  std::string messages(trim(with_only_colours(label_value(answer, "messages"))));
  if (messages.starts_with(kLead)) messages.erase(0, kLead.size());
  return CommandOutcome{static_cast<int>(*status), label_value(answer, "output"), std::move(messages)};
}

}  // namespace

bool is_for_server(const Context& context) {
  const Arguments& arguments = context.arguments;
  const Command& command = *arguments.command;
  if (context.caller || !(context.settings.server || context.settings.asks_site_server) ||
      !is_served(arguments) || !has_only_served_options(arguments))
    return false;
  if (is_one_of(command.name, {"jobstats", "suspects"}) ||
      (command.name == "top" && arguments.has("--cluster")))
    return true;
  if (command.operands.name == "FILE") return arguments.operands.empty();
  return std::ranges::none_of(arguments.operands, is_path) && !needs_own_store(context);
}

Result<void> run_on_server(const Context& context) {
  constexpr int kMisused = 2;
  if (auto checked = check_picture_file(context.arguments); !checked) return checked;
  for (const char* option : kFileOptions) {
    if (auto checked = check_output_file(context.arguments, option); !checked) return checked;
  }
  const auto outcome = ask_server(context);
  if (!outcome) return outcome.error();
  const auto& [status, output, messages] = *outcome;
  if (status == 0 && !messages.empty()) complain(messages);
  if (status == 0 && saves_files(context.arguments)) return save_served_files(context, unpack_files(output));
  auto printed = print(::isatty(STDOUT_FILENO) ? with_only_colours(output) : output);
  return status == 0 ? printed
                     : Error{messages, status == kMisused ? ErrorKind::kUsage : ErrorKind::kFailure};
}

Result<std::string> screen_from_server(const Context& context) {
  const auto outcome = ask_server(context);
  if (!outcome) return outcome.error();
  return outcome->status == 0 ? Result(with_only_colours(outcome->output)) : Error{outcome->messages};
}

}  // namespace fw
