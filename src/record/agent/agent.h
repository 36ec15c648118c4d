#pragma once

#include "record/agent/options.h"

namespace fw {

// Records the node and every Slurm job or pod on it, until SIGTERM or SIGINT.
Result<void> run_agent(AgentOptions options);

}  // namespace fw
