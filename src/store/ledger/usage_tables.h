#pragma once

#include <deque>
#include <functional>

#include "core/job/usage_rows.h"
#include "store/ledger/database.h"

namespace fw {

// What `usage` needs of the ledger.

// An endless job has a row for each day, whose start is its `part`. For any other, that is 0. Each
// further kind of device has a row of its own, whose `part` is one higher.
Result<void> put_usage(Database& ledger, const Job& job, const std::string& account, Millis part,
                       const JobUsage& usage);

Result<std::deque<RecordedUse>> read_recorded_use(Database& ledger, TimeRange period, Names& names);
// Corrects the rows of measured_jobs in which release 0.1.0 counted a MIG slice as a whole GPU.
Result<void> apportion_measured_slices(Database& ledger);
Result<void> visit_allocated_use(Database& ledger, TimeRange period, Names& names,
                                 const std::function<void(const AllocatedUse&)>& visit);

}  // namespace fw
