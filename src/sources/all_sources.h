#pragma once

#include <memory>
#include <vector>

#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

using Sources = std::vector<std::unique_ptr<Source>>;

// Those of the machine and its accelerators.
Sources make_machine_sources(WatchedJob job);
// And those of the job's processes and allocation.
Sources make_sources(const WatchedJob& job);

}  // namespace fw
