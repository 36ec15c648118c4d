#pragma once

#include <memory>

#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// Looks for accelerators that are not NVIDIA's, and hands over their sources.
std::unique_ptr<Source> make_other_vendors_source(const WatchedJob& job);

}  // namespace fw
