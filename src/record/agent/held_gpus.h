#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/hardware/gpu_info.h"
#include "record/agent/gpu_table.h"

namespace fw {

// Which GPUs are a job's on this node, from the scheduler's word and from where its processes are seen.
class HeldGpus {
 public:
  // Those that the scheduler named beyond doubt.
  void give(const std::vector<GpuTable::Grant>& grants);
  // What Slurm's numbers are now taken for. With a `doubt`, that is a guess.
  void give_by_number(std::vector<GpuTable::Grant> grants, std::string doubt);
  // Returns whether that is news.
  bool see_process_on(const GpuInfo& unit);

  // Those that differ from those of the last call.
  std::vector<GpuInfo> take_changes();
  // As of that call.
  const std::vector<Labels>& all() const { return all_; }
  const std::vector<Labels>& certain() const { return certain_; }
  std::map<Labels, std::string> shares() const;

 private:
  std::vector<GpuInfo> attributed() const;

  std::vector<GpuTable::Grant> named_, numbered_;
  std::string doubt_;
  std::vector<GpuInfo> in_use_;
  std::map<Labels, GpuInfo> written_;
  std::vector<Labels> all_, certain_;
};

}  // namespace fw
