#pragma once

#include <string>
#include <vector>

namespace fw {

// The whole program. Returns its exit status.
int run_program(std::vector<std::string> words);

}  // namespace fw
