#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fw {

// "n[08-10],login" in order. Empty for a malformed list, or one of more than 100,000 names.
std::optional<std::vector<std::string>> expand_hostlist(std::string_view list);
// The reverse, for names in natural order. A name that Slurm would take for something else is left out.
std::string compress_hostlist(const std::vector<std::string>& names);

// "0-2,7", as in a list of CPUs or GPUs.
std::vector<std::string> expand_numbers(std::string_view ranges);

}  // namespace fw
