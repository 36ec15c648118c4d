#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analysis/series/buckets.h"
#include "core/metrics/metric.h"

namespace fw {

inline constexpr double kCostOfAList = 1;

// It grows with the metrics and the range. Aggregating costs more, and so do metrics of events.
double cost_of_series(const std::vector<const Metric*>& metrics, Millis range, Aggregation aggregation);
double cost_of_report(Millis range);

// The lane in which an answer about jobs is worked out, so that it waits only for those of about its size.
// Empty for one that is quick. `weight` is what the answer would cost for a moment of a job.
std::string lane_for(double gpu_hours, double weight);

// What each user may still spend. Any thread may use it.
class Allowances {
 public:
  Allowances(double most, double refill_per_second) : most_(most), refill_(refill_per_second) {}

  // Takes the cost, or gives how long it is until it could. A full allowance pays for any one query.
  std::optional<Millis> spend(const std::string& user, double cost, Millis now);

 private:
  struct Account {
    double left;
    Millis time;
  };

  double most_, refill_;
  std::mutex mutex_;
  std::map<std::string, Account> accounts_;
};

}  // namespace fw
