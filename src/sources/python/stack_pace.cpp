#include "sources/python/stack_pace.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sources/cpu_budget.h"

namespace fw {
namespace {

constexpr double kFirstMinutes = 2 * kMinute;

// 1 in the first minutes, which are all that a short job has, and then falling.
double youth(Millis age) {
  return std::min(1.0, kFirstMinutes / static_cast<double>(std::max<Millis>(1, age)));
}

// Stacks get what the rest of the recorder leaves. A job of few processes may be over in seconds, and may
// take more.
double share_of_core(const StackPace::Job& job, Millis age) {
  constexpr double kFew = 8, kMany = 32;
  const double crowding = std::clamp((static_cast<double>(job.processes) - kFew) / (kMany - kFew), 0.0, 1.0);
  const double whole = std::lerp(cpu_share::kWholeForFew, cpu_share::kWholeForMany, crowding) * youth(age);
  return std::max(cpu_share::kStacksAtLeast * job.allowance, whole * job.allowance - job.share_of_rest) /
         job.sharers;
}

// With no Python to read, a round only looks for new processes.
double shortest_wait(const StackPace::Job& job, Millis age, Millis now) {
  constexpr double kFastest = 10, kFastestLater = 50, kLookingAtFirst = 80, kLookingLater = 1000;
  if (job.first_python) return std::min(kFastest / youth(now - *job.first_python), kFastestLater);
  return youth(age) < 1 ? kLookingLater : std::clamp(static_cast<double>(age) / 4, kFastest, kLookingAtFirst);
}

}  // namespace

double StackPace::after_round(const Job& job, double cost, Millis now) {
  // In seconds of CPU. Savings of the first halve the wait, and a debt of it doubles the wait. A long quiet
  // time saves up no more.
  constexpr double kReserve = 0.012, kUsualAtFirst = 1e-4;
  constexpr double kWeightOfNew = 0.1, kOutlier = 3;
  const double share = share_of_core(job, now - job.first_python.value_or(start_));
  balance_ = std::min(kReserve, balance_ + share * to_seconds(now - std::exchange(last_, now)) - cost);
  if (mean_cost_ <= 0) mean_cost_ = kUsualAtFirst;
  mean_cost_ += kWeightOfNew * (std::min(cost, kOutlier * mean_cost_) - mean_cost_);
  const double slowing = balance_ > 0 ? std::exp2(-balance_ / kReserve) : 1 - balance_ / kReserve;
  return std::max(shortest_wait(job, now - start_, now), mean_cost_ / share * kSecond * slowing);
}

}  // namespace fw
