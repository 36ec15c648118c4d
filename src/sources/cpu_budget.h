#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "os/process/clock.h"
#include "sources/source.h"

namespace fw {

// Shares of one core. A job seldom needs more than two of them in full.
namespace cpu_share {
inline constexpr double kProcesses = 0.005, kSharedPages = 0.0015, kSharedFiles = 0.001;
inline constexpr double kLogs = 0.005, kSteps = 0.002, kListingFolders = 0.0005;
// Stacks fill the whole recorder's use up to these, for a job of few processes and of many.
inline constexpr double kWholeForFew = 0.0065, kWholeForMany = 0.0036, kStacksAtLeast = 0.001;
}  // namespace cpu_share

// The CPU time that some costly reading may take: a share of one core, earned as time passes. Whoever asks
// for samples more often than once a second gets as much for each.
class CpuBudget {
 public:
  CpuBudget(double share_of_core, double first_seconds) : share_(share_of_core), seconds_(first_seconds) {}

  // With `part`, it makes do with that much of its share.
  void earn(const SampleRequest& request, double part = 1) {
    if (request.interval > 0) pace_ = part * std::max(1.0, 1 / to_seconds(request.interval));
    const Millis before = std::exchange(time_, request.time).value_or(request.time);
    seconds_ += to_seconds(std::max<Millis>(0, request.time - before)) * share_ * pace_;
  }
  // So that a long quiet time does not pay for a long burst.
  void keep_at_most(double seconds) { seconds_ = std::min(seconds_, seconds); }

  bool affords(double seconds = 0) const { return seconds_ > seconds; }
  Millis time_to_repay() const {
    return static_cast<Millis>(std::max(0.0, -seconds_) / (share_ * pace_) * kSecond);
  }

  void spend(double seconds) { seconds_ -= seconds; }
  // Gives the seconds that `work` took.
  template <class Work>
  double spend_on(const Work& work) {
    const double before = thread_cpu_seconds();
    work();
    const double cost = thread_cpu_seconds() - before;
    spend(cost);
    return cost;
  }

 private:
  double share_, seconds_, pace_ = 1;
  std::optional<Millis> time_;
};

}  // namespace fw
