#pragma once

#include <memory>

#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// Follows the job's output and logs. Null when it has none.
std::unique_ptr<Source> make_log_source(const WatchedJob& job);
// A source apart, so that a log on a filesystem that hangs does not cost the steps.
std::unique_ptr<Source> make_step_file_source(const WatchedJob& job);

}  // namespace fw
