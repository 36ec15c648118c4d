#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fw {

// Where one controller's files for a process are.
struct CgroupPlace {
  std::string mount;   // The top of the hierarchy, as far as it can be seen.
  std::string folder;  // The process's own cgroup: `mount` or below.
  bool v2 = false;
};

// From the text of /proc/PID/cgroup and /proc/PID/mountinfo. A v1 hierarchy that has the controller
// beats v2; an empty controller asks for v2. With no mount table, the usual places are assumed.
std::optional<CgroupPlace> locate_cgroup(std::string_view controller, std::string_view membership,
                                         std::string_view mountinfo);

// Cores, from v2's cpu.max or from v1's quota and period side by side. No limit gives nothing.
std::optional<double> parse_cpu_quota(std::string_view text);
// Bytes, from memory.max or memory.limit_in_bytes. No limit gives nothing.
std::optional<double> parse_memory_limit(std::string_view text);

// From memory.stat. The kernel files shared memory under cache, but it cannot be dropped.
struct CgroupMemory {
  double held = 0;
  double cache = 0;
};
std::optional<CgroupMemory> parse_memory_stat(std::string_view text, bool v2);

struct BlockOperations {
  double reads = 0;
  double writes = 0;
};
// From v2's io.stat or v1's blkio.throttle.io_serviced_recursive.
BlockOperations parse_block_operations(std::string_view text);
// The same in bytes, with v1's blkio.throttle.io_service_bytes_recursive.
BlockOperations parse_block_bytes(std::string_view text);

}  // namespace fw
