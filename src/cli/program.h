#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace fw {

class Environment;
struct Caller;

std::vector<Command> all_commands();

// One command, here or on the server. `problems` are those of the settings.
Result<void> run_with_settings(const Arguments& arguments, const Environment& environment, Settings& settings,
                               std::vector<std::string> problems, const Caller* caller);

// The whole program. The first word is the name that it was called by. Returns its exit status.
int run_program(std::vector<std::string> words);

}  // namespace fw
