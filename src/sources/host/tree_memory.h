#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sources/host/process_tree.h"

namespace fw {

struct MemoryUse {
  double held = 0;  // Anonymous and shared memory.
  std::optional<double> cache;
  std::optional<double> swapped;
};

// The memory of a tree with no cgroup of its own, shared pages counted once. Only smaps_rollup
// tells that, and it costs 7 ms per GiB and stalls the job's mmap calls, so it is read sparingly.
class TreeMemory {
 public:
  // One costly pass over the processes, and the CPU seconds that it took.
  using Pass = std::function<std::pair<std::optional<MemoryUse>, double>(const std::vector<const Process*>&)>;
  TreeMemory();
  explicit TreeMemory(Pass pass) : pass_(std::move(pass)) {}

  // Empty when the memory has changed and no pass is due. `elapsed` counts from the job's start.
  // With `has_other_ranks`, processes outside the tree may count their share of its shared memory.
  std::optional<MemoryUse> measure(std::vector<const Process*> processes, Millis elapsed,
                                   bool has_other_ranks = false);

 private:
  bool pass_is_due(double resident, Millis elapsed) const;

  Pass pass_;
  std::optional<MemoryUse> last_;
  double resident_at_pass_ = 0, highest_resident_ = 0, faults_since_pass_ = 0;
  Millis last_pass_ = 0, rest_after_pass_ = 0;
};

}  // namespace fw
