#pragma once

#include <optional>
#include <span>

#include "analysis/thresholds.h"
#include "core/job.h"
#include "core/usage.h"

namespace fw {

// GPU-seconds, divided so that useful, idle, small, lost and unmeasured add up to those held.
struct Hours : GpuTime {
  double useful = 0, lost = 0, unmeasured = 0;
  double site_joules = 0;  // The nodes' where they are known, else the GPUs'.
  double priced = 0, cost = 0, wasted_cost = 0;

  // `held` is the scheduler's word, which outranks what was recorded.
  static Hours of(const GpuTime& recorded, double held, bool is_lost, std::optional<double> price);
  void add(const Hours& more, double share = 1);

  double wasted() const { return idle + small + lost; }
  // These are empty where nothing stands behind them.
  std::optional<double> if_measured(double value) const { return known(value, measured); }
  std::optional<double> if_priced(double value) const { return known(value, priced); }
  std::optional<double> share(double part) const { return known(part / held, held); }
  std::optional<double> activity() const { return known(active / measured, measured); }
  std::optional<double> gpu_energy() const { return known(joules, with_joules); }
  std::optional<double> node_energy() const { return known(node_joules, with_node_joules); }
  std::optional<double> site_energy() const { return known(site_joules, with_joules + with_node_joules); }
  std::optional<double> known_waste() const { return known(wasted(), measured + lost); }

 private:
  static std::optional<double> known(double value, double basis) {
    return basis > 0 ? std::optional(value) : std::nullopt;
  }
};

// Whether an attempt that ended so has lost its work.
bool failed_late(JobState state, std::string_view scheduler_state, Millis length);

// From each GPU's mean utilization, which is all that a Jobstats summary holds.
GpuTime gpu_time_from_means(std::span<const double> utilizations, double seconds, const Thresholds& limits);

}  // namespace fw
