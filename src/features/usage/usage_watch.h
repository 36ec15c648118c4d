#pragma once

#include <mutex>

#include "features/accounting/catch_up.h"
#include "features/usage/usage.h"

namespace fw {

// Usage for the page. It keeps the period that was last asked for, until that is stale. Any thread may use
// it.
class UsageWatch {
 public:
  UsageWatch(SiteStores stores, const Rules& rules) : stores_(std::move(stores)), rules_(rules) {}

  Result<Usage> answer(const RangeRequest& range, const UsageRequest& request);
  void drop_stale();

 private:
  SiteStores stores_;
  const Rules& rules_;
  std::mutex mutex_;
  std::optional<GpuAllocations> allocations_;
  TimeRange asked_;
  Millis fresh_until_ = 0;
};

}  // namespace fw
