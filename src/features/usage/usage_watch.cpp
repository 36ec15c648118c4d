#include "features/usage/usage_watch.h"

#include "core/base/abandon.h"
#include "os/process/clock.h"

namespace fw {

Result<Usage> UsageWatch::answer(const RangeRequest& range, const UsageRequest& request) {
  const std::lock_guard lock(mutex_);
  Abandonable::check();
  const Millis began = time_since_boot(), now = wall_time();
  // As of a fixed moment, so that "the last week" stays the same question.
  const TimeRange asked = usage_period(range, kForever);
  if (!allocations_ || asked != asked_ || began >= fresh_until_) {
    allocations_.reset();
    std::vector<std::string> warnings;
    auto ledger = open_current_ledger(stores_, rules_, now, warnings);
    auto read =
        ledger ? read_gpu_allocations(ledger->database(), usage_period(range, now), rules_) : ledger.error();
    if (!read) return read.error();
    allocations_.emplace(std::move(*read));
    asked_ = asked;
    // It takes at most a twentieth of the time.
    fresh_until_ = time_since_boot() + 19 * (time_since_boot() - began);
  }
  return tally_usage(*allocations_, request, rules_.tariff);
}

void UsageWatch::drop_stale() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock && time_since_boot() >= fresh_until_) allocations_.reset();
}

}  // namespace fw
