#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/kernel/cgroup.h"

namespace fw {

// The cgroups that this process is in, with paths that can be opened.
struct Cgroups {
  std::optional<CgroupPlace> memory, cpu_limit, cpu_usage, block_io, unified;

  static Cgroups find(const std::string& host_root);
};

// The cgroup and each one above it, nearest first.
std::vector<std::string> cgroup_lineage(const CgroupPlace& place);

// A file of /proc/self under the host root, or of our own /proc where that root has none.
std::string read_own_proc_file(const std::string& host_root, std::string_view name);

}  // namespace fw
