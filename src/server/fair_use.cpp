#include "server/fair_use.h"

#include <algorithm>
#include <cmath>

namespace fw {
namespace {

double cost_of_metric(Millis range) { return 1 + std::log2(1 + static_cast<double>(range) / kHour); }

}  // namespace

double cost_of_series(const std::vector<const Metric*>& metrics, Millis range, Aggregation aggregation) {
  double weight = 0;
  for (const Metric* metric : metrics)
    weight += metric->kind == Kind::kCounter || metric->kind == Kind::kBits ? 1.25 : 1;
  return kCostOfAList + weight * cost_of_metric(range) * (aggregation == Aggregation::kInstant ? 1 : 1.5);
}

double cost_of_report(Millis range) {
  constexpr double kLikeMetrics = 20;
  return kCostOfAList + kLikeMetrics * cost_of_metric(range);
}

std::string lane_for(double gpu_hours, double weight) {
  // In GPU-hours of a report: about 20 ms, and half a second.
  constexpr double kQuick = 50, kSlow = 2000;
  const double size = gpu_hours * weight / cost_of_report(0);
  return size < kQuick ? "" : size < kSlow ? "long jobs" : "very long jobs";
}

std::optional<Millis> Allowances::spend(const std::string& user, double cost, Millis now) {
  const std::lock_guard lock(mutex_);
  const auto left_of = [&](const Account& account) {
    return std::min(most_, account.left + refill_ * to_seconds(std::max<Millis>(0, now - account.time)));
  };
  constexpr std::size_t kManyUsers = 10'000;
  if (accounts_.size() > kManyUsers)
    std::erase_if(accounts_, [&](const auto& entry) { return left_of(entry.second) >= most_; });
  Account& account = accounts_.try_emplace(user, Account{most_, now}).first->second;
  account = {left_of(account), std::max(now, account.time)};
  // A request pays for itself before its real cost is known, and will again when it is repeated.
  cost = std::min(cost, std::max(most_ - kCostOfAList, most_ / 2));
  if (account.left < cost)
    return std::llround(std::ceil((cost + kCostOfAList - account.left) / refill_)) * kSecond;
  account.left -= cost;
  return std::nullopt;
}

}  // namespace fw
