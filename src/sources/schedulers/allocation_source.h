#pragma once

#include <memory>

#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// Notes once what the scheduler granted beyond cores and memory: nodes, tasks and time.
std::unique_ptr<Source> make_allocation_source(const WatchedJob& job);

}  // namespace fw
