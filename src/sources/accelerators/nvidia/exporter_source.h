#pragma once

#include <memory>

#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// Scrapes the job's dcgm-exporter. Beside NVML it adds only the metrics that NVML does not give; without
// NVML it gives them all.
std::unique_ptr<Source> make_exporter_source(const WatchedJob& job);

}  // namespace fw
