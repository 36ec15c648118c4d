#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/result.h"

namespace fw {

using HostVisitor = std::function<void(const std::string&)>;

// "n[08-10],login" in order. Nothing is visited of a list that is malformed, whose error is_usage, or too
// long.
Result<void> visit_hostlist(std::string_view list, const HostVisitor& visit);
// The same, where a malformed list has no nodes. False past the limit on host names.
[[nodiscard]] inline bool visit_nodes(std::string_view list, const HostVisitor& visit) {
  const auto visited = visit_hostlist(list, visit);
  return visited || visited.error().is_usage();
}
Result<std::vector<std::string>> expand_hostlist(std::string_view list);
// The reverse, for names in natural order. A name that Slurm would take for something else is left out.
std::string compress_hostlist(const std::vector<std::string>& names);

// "0-2,7", as in a list of CPUs or GPUs.
std::vector<std::string> expand_numbers(std::string_view ranges);

}  // namespace fw
