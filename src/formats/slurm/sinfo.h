#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/slurm/gres_conf.h"

namespace fw {

struct SinfoNode {
  bool is_out = false;  // Drained, down or in maintenance.
  std::string reason;
  std::set<std::string> partitions;
  std::vector<GresCount> gpus;
};
using SinfoNodes = std::map<std::string, SinfoNode, std::less<>>;

inline constexpr const char* kSinfoNodeFormat = "%N|%T|%E|%R|%G";

// What `sinfo --Node` prints in that format: a line for each node and partition.
SinfoNodes parse_sinfo_nodes(std::string_view text);

}  // namespace fw
