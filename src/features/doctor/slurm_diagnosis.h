#pragma once

#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/hardware/check.h"
#include "core/hardware/gpu_info.h"
#include "core/job/event.h"
#include "os/process/environment.h"

namespace fw {

struct SlurmSetup {
  std::string store, ledger, heartbeat_file;
  Millis interval = 0, now = 0;
  bool agent_was_named = false;  // Then one is expected to run.
  Environment environment;
  std::string host_root, node, gpu_order;  // As the agent has them.
  std::vector<GpuInfo> gpus;               // As it last saw them.
  std::string store_owner;                 // As whom root writes the store.
  bool asks_server = false;                // Then the store and the ledger are out of sight.
};

// One for each step of docs/slurm.md, and two for GPUs. Without Slurm, only one for an agent that has run
// here.
std::vector<Check> diagnose_slurm(const SlurmSetup& setup);

}  // namespace fw
