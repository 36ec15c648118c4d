#include "cli/served/caller.h"

#include <algorithm>
#include <iterator>
#include <string_view>

#include "core/base/text.h"
#include "os/net/url.h"

namespace fw {
namespace {

// By what the help calls a value.
bool names_a_place(std::string_view placeholder) {
  return contains_any(placeholder, {"FILE", "PATH", "DIR", "URL", "ADDRESS"});
}

bool is_file_option(std::string_view name) { return std::ranges::count(kFileOptions, name) > 0; }

// All that the server is told of a file's name. Nothing can be written there.
std::string placeless(std::string_view path) {
  return lower(path).ends_with(".png") ? "/dev/null/.png" : "/dev/null/.svg";
}

const Option* own_option(const Command& command, const std::string& name) {
  const auto found = std::ranges::find_if(
      command.options, [&](const Option& option) { return split(option.names, ',').back() == name; });
  return found == command.options.end() ? nullptr : &*found;
}

}  // namespace

bool is_served(const Arguments& arguments) {
  const std::string& name = arguments.command->name;
  // Without either, it would show the server's own machine.
  if (name == "top") return arguments.has("--cluster") || !arguments.operands.empty();
  if (name == "suspects") return !arguments.has("--clear");
  if (name == "alerts")
    return arguments.operands.empty() &&
           std::ranges::none_of(std::array{"--watch", "--once", "--dry-run", "--rules", "--test"},
                                [&](const char* option) { return arguments.has(option); });
  return is_one_of(name,
                   {"report", "summary", "list", "jobstats", "usage", "get", "plot", "stacks", "compare"});
}

bool is_served(const Command& command, const std::string& option) {
  const Option* declared = own_option(command, option);
  if (!declared) return false;
  // A job's script is asked of Slurm with the user's own rights.
  return is_file_option(option) ||
         !(names_a_place(declared->value) || is_one_of(option, {"--batch-script", "--syslog", "--debug"}));
}

std::string pack_texts(const std::vector<std::string>& texts) {
  std::string packed;
  for (const std::string& text : texts) packed += percent_encoded(text, "-_.=") + ",";
  return packed;
}

std::vector<std::string> unpack_texts(const std::string& packed) {
  std::vector<std::string> texts;
  for (const std::string_view text : split(packed, ',')) texts.push_back(percent_decoded(text));
  if (!texts.empty() && texts.back().empty()) texts.pop_back();
  return texts;
}

std::string pack_file(const ServedFile& file) {
  constexpr std::string_view kPlain = R"( !"#$&'()*+,-./:;<=>?@[\]^_`{|}~)";
  return fmt::format("{}\n{}\n{}\n", file.option, percent_encoded(file.name, kPlain),
                     percent_encoded(file.content, kPlain));
}

std::vector<ServedFile> unpack_files(const std::string& packed) {
  const std::vector<std::string_view> lines = split(packed, '\n');
  std::vector<ServedFile> files;
  for (std::size_t i = 0; i + 2 < lines.size(); i += 3)
    files.push_back({std::string(lines[i]), percent_decoded(lines[i + 1]), percent_decoded(lines[i + 2])});
  return files;
}

Fields query_of(const Arguments& arguments) {
  std::vector<std::string> options;
  for (const auto& [name, values] : arguments.options) {
    if (!is_served(*arguments.command, name)) continue;
    if (values.empty()) options.push_back(name);
    for (const std::string& value : values)
      options.push_back(fmt::format("{}={}", name, is_file_option(name) ? placeless(value) : value));
  }
  return {{"name", arguments.command->name},
          {"options", pack_texts(options)},
          {"operands", pack_texts(arguments.operands)}};
}

Result<Arguments> arguments_in(const Fields& query, const Command& command) {
  Arguments arguments{.command = &command, .operands = unpack_texts(label_value(query, "operands"))};
  const auto count = std::ssize(arguments.operands);
  if (count > 0 && names_a_place(command.operands.name))
    return misuse("the server reads no file for {}", command.name);
  if (count < command.operands.fewest || count > command.operands.most)
    return misuse("{} does not take {}", command.name, counted(count, "operand"));
  for (const std::string& option : unpack_texts(label_value(query, "options"))) {
    const std::string name = option.substr(0, option.find('='));
    if (!is_served(command, name))
      return misuse("the server does not take {} for {}", quoted_excerpt(name), command.name);
    std::vector<std::string>& values = arguments.options[name];
    if (is_file_option(name)) {
      values = {placeless(option)};
    } else if (name != option) {
      values.push_back(option.substr(name.size() + 1));
    }
  }
  return arguments;
}

}  // namespace fw
