// The only file that includes CLI11, which is slow to compile.
#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include "core/base/text.h"

namespace fw {
namespace {

std::string long_name(const Option& option) { return option.names.substr(option.names.rfind(',') + 1); }

// Steps over one option and its value. An unknown one gets a suggestion, which CLI11 does not give.
Result<std::size_t> skip_option(const std::vector<std::string>& words, std::size_t at,
                                const std::vector<Option>& options) {
  const std::string& word = words[at];
  const std::string name = word.starts_with("--") ? word.substr(0, word.find('=')) : word.substr(0, 2);
  std::vector<std::string> known;
  for (const Option& option : options + std::vector<Option>{{"-h,--help"}, {"--version"}}) {
    for (const std::string_view spelling : split(option.names, ',')) {
      known.emplace_back(spelling);
      if (spelling != name) continue;
      const bool value_follows = !option.value.empty() && name == word && !option.value_is_optional;
      if (value_follows && (at + 1 == words.size() || words[at + 1] == "--"))
        return misuse("{} needs a value: {}", name, option.value);
      return at + (value_follows ? 2 : 1);
    }
  }
  return misuse("there is no option {}.{}", quoted_excerpt(word),
                did_you_mean(word.substr(0, word.find('=')), known));
}

bool is_option(const std::string& word) { return word.size() > 1 && word[0] == '-' && word != "--"; }

// Finds the command, checks the options' names, and takes a wrapped command off the end of `words`.
Result<void> look_ahead(std::vector<std::string>& words, const std::vector<Command>& commands,
                        Arguments& arguments) {
  std::vector<Option> options = global_options();
  for (std::size_t at = 0; at < words.size();) {
    if (is_option(words[at])) {
      const auto next = skip_option(words, at, options);
      if (!next) return next.error();
      at = *next;
    } else if (!arguments.command) {
      std::vector<std::string> names;
      for (const Command& command : commands) {
        names.push_back(command.name);
        if (command.name == words[at]) arguments.command = &command;
      }
      if (!arguments.command)
        return misuse("there is no command {}.{} 'flopwatch --help' lists them.", quoted_excerpt(words[at]),
                      did_you_mean(words[at], names));
      options = arguments.command->options + options;
      ++at;
    } else if (arguments.command->operands.is_a_command || words[at] == "--") {
      arguments.operands.assign(words.begin() + static_cast<std::ptrdiff_t>(at) + (words[at] == "--" ? 1 : 0),
                                words.end());
      words.resize(at);
    } else {
      ++at;
    }
  }
  return {};
}

void declare(CLI::App& app, const std::vector<Option>& options, const std::string& heading,
             Arguments& arguments) {
  for (const Option& option : options) {
    const auto keep = [&arguments, name = long_name(option)](const CLI::results_t& values) {
      arguments.options[name].insert(arguments.options[name].end(), values.begin(), values.end());
      return true;
    };
    CLI::Option* declared = option.value.empty() ? app.add_flag_callback(
                                                       option.names, [keep] { keep({}); }, option.help)
                                                 : app.add_option(option.names, keep, option.help);
    if (!option.value.empty())
      declared->type_name(option.value)->expected(option.value_is_optional ? 0 : 1, 1)->take_all();
    declared->group(option.heading.empty() ? heading : option.heading);
  }
}

Result<void> check_operands(const Arguments& arguments) {
  const Operands& expected = arguments.command->operands;
  const auto count = std::ssize(arguments.operands);
  if (count > expected.most)
    return misuse("{} does not take {} there", arguments.command->name,
                  quoted_excerpt(arguments.operands[expected.most]));
  if (count < expected.fewest)
    return misuse("{} needs {} {}. For example:\n{}", arguments.command->name,
                  expected.name.find_first_of("AEIOU") == 0 ? "an" : "a", expected.name,
                  arguments.command->examples);
  return {};
}

}  // namespace

const std::vector<Option>& global_options() {
  static const std::vector<Option> options = {
      {"--store", "DIR|URL", "Where jobs are kept, or a flopwatch server (FLOPWATCH_STORE)"},
      {"--ledger", "FILE|URL", "A cluster's accounts: an SQLite file, or mysql://... (FLOPWATCH_LEDGER)"},
      {"--config", "FILE", "Settings to read after the usual ones"},
      {"-o,--output", "FORMAT", "table, json or csv"},
      {"--no-color", "", "Plain text (NO_COLOR)"},
      {"--host-root", "DIR", "Where the machine's /proc and /sys are"}};
  return options;
}

ParsedCommandLine parse_command_line(std::vector<std::string> words, const std::vector<Command>& commands) {
  ParsedCommandLine parsed;
  Arguments& arguments = parsed.arguments;
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (auto checked = look_ahead(words, commands, arguments); !checked) {
    parsed.error = checked.error();
    return parsed;
  }

  CLI::App app(kProgramSummary, "flopwatch");
  app.set_version_flag("--version", "flopwatch " FLOPWATCH_VERSION);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.footer(
      "Start with:  flopwatch run -- python train.py    or    flopwatch report gpu-log.csv\n"
      "flopwatch COMMAND --help shows a command's options and examples.");
  declare(app, global_options(), "Options", arguments);
  std::vector<std::string> operands;
  for (const Command& command : commands) {
    CLI::App* sub = app.add_subcommand(command.name, command.summary)
                        ->group(command.group)
                        ->footer("Examples:\n" + command.examples);
    if (&command != arguments.command) continue;
    declare(*sub, command.options, "Options", arguments);
    declare(*sub, global_options(), "Global options", arguments);
    if (command.operands.most > 0)
      sub->add_option(command.operands.name, operands, command.operands.help)->type_name("");
  }
  app.require_subcommand(0, 1);
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    parsed.reply = app.help();
  } catch (const CLI::CallForVersion&) {
    parsed.reply = app.version() + "\n";
  } catch (const CLI::Error& error) {
    parsed.error = misuse("{}", printable(error.what()));
  }
  arguments.operands.insert(arguments.operands.begin(), operands.begin(), operands.end());
  if (parsed.error || !parsed.reply.empty()) return parsed;
  if (!arguments.command) {
    parsed.error = misuse("give a command.\n\n{}", trim(app.help()));
  } else if (auto checked = check_operands(arguments); !checked) {
    parsed.error = checked.error();
  }
  return parsed;
}

}  // namespace fw
