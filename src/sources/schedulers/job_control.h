#pragma once

#include <string>
#include <vector>

#include "core/result.h"
#include "core/time.h"

namespace fw {

// A job as slurmctld has it at this moment.
struct LiveAllocation {
  std::string id, user;
  std::vector<std::string> cluster_options;  // Empty for the local cluster.
  bool is_running = false;
  Millis start = 0;
  std::int64_t nodes = 0, gpus = 0;  // No GPUs where Slurm does not account them.
};

Result<LiveAllocation> ask_allocation(const std::string& cluster, const std::string& raw_id);
Result<void> cancel_job(const LiveAllocation& job);

}  // namespace fw
