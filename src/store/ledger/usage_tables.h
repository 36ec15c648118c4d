#pragma once

#include <deque>
#include <functional>
#include <span>

#include "core/job/usage_rows.h"
#include "store/ledger/database.h"

namespace fw {

// What `usage` needs of the ledger.

// An endless job has a row for each day, whose start is its `part`. For any other, that is 0. Each
// further kind of device has a row of its own, whose `part` is one higher. Call it in a transaction.
Result<void> put_usage(Database& ledger, const Job& job, const std::string& account, Millis part,
                       const JobUsage& usage);

Result<void> read_recorded_use(Database& ledger, TimeRange period, Names& names,
                               std::pmr::deque<RecordedUse>& found);
Result<void> visit_allocated_use(Database& ledger, TimeRange period, Names& names,
                                 const std::function<void(std::span<const AllocatedUse>)>& visit);

// After writes, so that those two stay quick. They are right without it.
Result<void> refresh_usage_cache(Database& ledger, Millis now);

}  // namespace fw
