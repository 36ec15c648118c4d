#include "core/job/command_arguments.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "core/base/text.h"
#include "core/job/command_line.h"

namespace fw {
namespace {

// With the words of `sh -c '...'` taken apart.
std::vector<std::string> words_to_run(std::string_view command) {
  std::vector<std::string> all = unquoted_words(command);
  for (std::size_t i = 0; i + 2 < all.size(); ++i) {
    if (!is_one_of(base_name(all[i]), {"sh", "bash", "zsh"}) || !is_one_of(all[i + 1], {"-c", "-lc"}))
      continue;
    const std::string script = all[i + 2];
    all.resize(i + 1);
    for (const std::string_view word : words(script)) all.emplace_back(word);
    break;
  }
  return all;
}

bool names_an_option(std::string_view word) { return word.starts_with('-') && !parse_number(word); }

// As Hydra and env take it. "runs/lr=0.1" is a path.
bool is_assignment(std::string_view word) {
  const std::size_t equals = word.find('=');
  return equals != std::string_view::npos && equals > 0 &&
         word.substr(0, equals).find_first_of("/:{ ") == std::string_view::npos;
}

void add_argument(CommandArgument argument, CommandArguments& all) {
  const auto known = std::ranges::find(all, argument.name, &CommandArgument::name);
  if (known == all.end()) {
    all.push_back(std::move(argument));
  } else if (known->value != argument.value) {
    known->value += "," + argument.value;
  }
}

// Cuts an option's value off the start of `rest`. Only numbers come several at a time.
std::string take_option_value(std::span<const std::string>& rest) {
  if (rest.empty() || names_an_option(rest[0]) || is_assignment(rest[0])) return "true";
  std::size_t count = 1;
  while (count < rest.size() && parse_number(rest[0]) && parse_number(rest[count])) ++count;
  const auto values = std::exchange(rest, rest.subspan(count)).first(count);
  return join({values.begin(), values.end()}, ",");
}

// Gives the words that belong to no option.
std::vector<std::string> add_named_arguments(std::span<const std::string> rest, CommandArguments& all) {
  std::vector<std::string> others;
  while (!rest.empty()) {
    const std::string& word = rest[0];
    rest = rest.subspan(1);
    if (!names_an_option(word) && !is_assignment(word)) {
      others.push_back(word);
      continue;
    }
    const std::size_t first = word.find_first_not_of("-+"), equals = word.find('=');
    if (first >= equals) continue;  // Only dashes.
    add_argument({word.substr(first, equals - first),
                  equals == std::string::npos ? take_option_value(rest) : word.substr(equals + 1)},
                 all);
  }
  return others;
}

struct ScriptCall {
  std::string script;
  CommandArguments arguments;
};

ScriptCall script_call(std::string_view command) {
  if (command.empty()) return {};
  const std::vector<std::string> all = words_to_run(command);
  ScriptCall call{default_job_name(all)};
  auto script = std::ranges::find(all, call.script, base_name);
  if (script == all.end()) script = all.begin();
  // Before the script, the other words are launchers.
  add_named_arguments({all.begin(), script}, call.arguments);
  std::size_t position = 0;
  for (std::string& word : add_named_arguments({std::next(script), all.end()}, call.arguments))
    add_argument({"arg" + std::to_string(++position), std::move(word), true}, call.arguments);
  return call;
}

}  // namespace

CommandArguments arguments_in(std::string_view command) { return script_call(command).arguments; }

std::vector<CommandArguments> differing_arguments(const std::vector<std::string_view>& commands) {
  std::vector<ScriptCall> calls;
  calls.reserve(commands.size());
  std::map<std::string, std::size_t> runs;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> uses;
  for (const std::string_view command : commands) {
    const ScriptCall& call = calls.emplace_back(script_call(command));
    ++runs[call.script];
    for (const CommandArgument& one : call.arguments) ++uses[{call.script, one.name, one.value}];
  }
  std::vector<CommandArguments> differing;
  differing.reserve(calls.size());
  for (ScriptCall& call : calls) {
    std::erase_if(call.arguments, [&](const CommandArgument& one) {
      return uses[{call.script, one.name, one.value}] == runs[call.script];
    });
    differing.push_back(std::move(call.arguments));
  }
  return differing;
}

}  // namespace fw
