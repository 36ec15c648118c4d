#pragma once

#include <memory>
#include <vector>

#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

std::vector<std::unique_ptr<Source>> make_sources(const WatchedJob& job, bool with_accelerators);

}  // namespace fw
