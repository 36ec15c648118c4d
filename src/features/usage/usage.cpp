#include "features/usage/usage.h"

#include <algorithm>

#include "os/process/bulk_memory.h"
#include "store/ledger/usage_tables.h"

namespace fw {

TimeRange usage_period(const RangeRequest& request, Millis now) {
  const Millis end = request.end.value_or(std::max(now, request.start.value_or(0)));
  return {request.is_lifetime
              ? 0
              : std::max<Millis>(0, request.start.value_or(end - request.window.value_or(7 * kDay))),
          end};
}

Result<GpuAllocations> read_gpu_allocations(Database& ledger, TimeRange period, const Rules& rules) {
  GpuAllocations allocations{period, make_bulk_memory()};
  const auto scratch = make_bulk_memory();
  std::pmr::deque<RecordedUse> recorded(scratch.get());
  if (auto read = read_recorded_use(ledger, period, allocations.names, recorded); !read) return read.error();
  const auto runs = [&](const auto& visit) {
    return visit_allocated_use(ledger, period, allocations.names, visit);
  };
  const auto joined = join_allocations(allocations, std::move(recorded), runs, rules);
  return joined ? Result(std::move(allocations)) : joined.error();
}

}  // namespace fw
