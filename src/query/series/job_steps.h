#pragma once

#include "query/series/range.h"
#include "store/store.h"

namespace fw {

// The job's step number over time: that of the rank which has come furthest. It falls at a restart.
Result<Points> read_job_steps(Store& store, const Job& job, const ResolvedRange& range);

}  // namespace fw
