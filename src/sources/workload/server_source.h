#pragma once

#include <memory>

#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// Scrapes an inference server's /metrics.
std::unique_ptr<Source> make_server_source(const WatchedJob& job, Url url);

}  // namespace fw
