#pragma once

#include <string>
#include <vector>

#include "core/check.h"
#include "core/time.h"

namespace fw {

struct SlurmSetup {
  std::string store, ledger, heartbeat_file;
  Millis interval = 0, now = 0;
};

// One for each step of docs/slurm.md. None on a machine that has neither Slurm nor an agent.
std::vector<Check> diagnose_slurm(const SlurmSetup& setup);

}  // namespace fw
