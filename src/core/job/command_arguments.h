#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fw {

// "lr" and "0.1", whether it was typed --lr 0.1, --lr=0.1 or lr=0.1. A flag's value is "true".
struct CommandArgument {
  std::string name, value;
  bool is_positional = false;  // Then its name is "arg1", "arg2" and so on.

  bool operator==(const CommandArgument&) const = default;
};

using CommandArguments = std::vector<CommandArgument>;

// These take what masked_command gave. A name is given once, with all its values.
CommandArguments arguments_in(std::string_view command);
// For each command, the arguments that not every command of the same script has with that value.
std::vector<CommandArguments> differing_arguments(const std::vector<std::string_view>& commands);

}  // namespace fw
