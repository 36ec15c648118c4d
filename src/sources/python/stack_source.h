#pragma once

#include <memory>

#include "sources/source.h"
#include "sources/watched_job.h"

namespace fw {

// The Python stacks of a wrapped or attached job. Null where they are not offered.
std::unique_ptr<Source> make_stack_source(const WatchedJob& job);

}  // namespace fw
