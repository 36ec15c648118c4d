#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fw {

// "n[08-10],login" in order. Empty for a malformed list, or one of more than 100,000 names.
std::optional<std::vector<std::string>> expand_hostlist(std::string_view list);
// "0-2,7", as in a list of CPUs or GPUs.
std::vector<std::string> expand_numbers(std::string_view ranges);

}  // namespace fw
