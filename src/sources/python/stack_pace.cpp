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

// The rest of the recorder costs more with each process, and leaves less.
double share_of_core(std::size_t processes, Millis age) {
  constexpr double kFewProcesses = 16;
  const double room = std::min(1.0, kFewProcesses / static_cast<double>(std::max<std::size_t>(1, processes)));
  return std::max(cpu_share::kStacksAtLeast, cpu_share::kStacks * room * youth(age));
}

// With no Python to read, a round only looks for new processes.
double shortest_wait(const StackPace::Job& job, Millis age, Millis now) {
  constexpr double kFastest = 10, kFastestLater = 50, kLookingAtFirst = 80, kLookingLater = 1000;
  if (job.first_python) return std::min(kFastest / youth(now - *job.first_python), kFastestLater);
  return youth(age) < 1 ? kLookingLater : std::clamp(static_cast<double>(age) / 4, kFastest, kLookingAtFirst);
}

}  // namespace

double StackPace::after_round(const Job& job, double cost, Millis now) {
  // A debt of this many seconds doubles the wait, and savings halve it. A long quiet time saves up no more.
  constexpr double kDoubling = 0.02, kWeightOfNew = 0.05, kUsualAtFirst = 1e-4, kOutlier = 3;
  const double share = job.allowance * share_of_core(job.processes, now - job.first_python.value_or(start_));
  balance_ = std::min(kDoubling, balance_ + share * to_seconds(now - std::exchange(last_, now)) - cost);
  if (mean_cost_ <= 0) mean_cost_ = kUsualAtFirst;
  mean_cost_ += kWeightOfNew * (std::min(cost, kOutlier * mean_cost_) - mean_cost_);
  const double slowing = balance_ > 0 ? std::exp2(-balance_ / kDoubling) : 1 - balance_ / kDoubling;
  return std::max(shortest_wait(job, now - start_, now), mean_cost_ / share * kSecond * slowing);
}

}  // namespace fw
