#pragma once

#include "features/usage/rules/tally.h"
#include "query/series/range.h"
#include "store/ledger/database.h"

namespace fw {

// The last week, unless the request says otherwise.
TimeRange usage_period(const RangeRequest& request, Millis now);

Result<GpuAllocations> read_gpu_allocations(Database& ledger, TimeRange period, const Rules& rules);

}  // namespace fw
