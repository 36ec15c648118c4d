#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/assessment.h"

namespace fw {

// When a job's GPUs were short of work, and how much of the time no kernel ran. The driver averages over
// up to a second, so whole periods are compared with the stacks, and never single samples.
class GpuIdleness {
 public:
  explicit GpuIdleness(const JobAssessment& job);

  // Whether the job worked on GPUs whose activity was measured.
  bool is_known() const { return !starved_by_node_.empty(); }
  // The share of the node's GPU-time within `time` that was starved, idle, start-up or wind-down.
  double starved_share(const std::string& node, TimeRange time) const;
  // The share of the time without a kernel, in those periods and in the others.
  double while_starved() const { return 1 - starved_.value().value_or(0); }
  double otherwise() const { return 1 - fed_.value().value_or(1); }
  // The most that they can have waited for anything, as a share of the time.
  double waiting_at_most() const { return waiting_.value().value_or(1); }

 private:
  void add(const GpuAssessment& gpu);

  WeightedMean waiting_;
  std::map<std::string, std::vector<std::vector<TimeRange>>> starved_by_node_;  // For each GPU, in order.
  WeightedMean starved_, fed_;                                                  // Of utilization.
};

}  // namespace fw
