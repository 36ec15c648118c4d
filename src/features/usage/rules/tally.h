#pragma once

#include <array>

#include "core/job/may_see.h"
#include "features/usage/rules/gpu_allocations.h"

namespace fw {

inline const std::vector<std::string> kUsageDimensions = {"user",      "account", "partition", "qos",
                                                          "namespace", "model",   "node",      "job"};

struct UsageRequest {
  std::string by = "user";
  Fields where;                      // By dimension. "group" is an account or a namespace.
  std::string sort = "gpu_hours";    // Or "waste".
  std::optional<std::size_t> limit;  // Of rows. All, but for jobs.
  std::size_t offset = 0;            // The rows that come before the first one that is wanted.
  std::string search;                // Only rows with this in their name or user, in any letter case.
  Millis step = 0;                   // Of the trend. 0 chooses one.
  MaySee may_see;                    // Empty for someone who sees all.
};

Result<void> check_usage_request(const UsageRequest& request);

// The sum over some jobs.
struct Tally : Hours {
  std::string name;
  std::string job_name, user;  // For a job.
  std::int64_t jobs = 0, gpu_jobs = 0;
  std::optional<double> median_activity;        // Of jobs, each counting once.
  std::array<std::int64_t, 5> interruptions{};  // By InterruptedBy.
  double with_steps = 0,
         in_steps = 0;  // GPU-seconds of jobs that logged steps, and those that advanced them.
  const WastePattern* pattern = nullptr;  // That wasted most.

  std::int64_t interrupted_by(InterruptedBy cause) const {
    return interruptions[static_cast<std::size_t>(cause)];
  }
  std::optional<double> effective_training_share() const {
    return with_steps > 0 ? std::optional(in_steps / with_steps) : std::nullopt;
  }
  // For a job of a thousand GPUs. Empty where the hardware ended fewer than two.
  std::optional<double> seconds_between_failures() const;
};

struct Waste {
  const WastePattern* pattern = nullptr;
  double seconds = 0;
  std::optional<double> cost;
  std::int64_t jobs = 0;
  std::string worst_job, worst_name, worst_user;
  double worst_seconds = 0;
};

struct TrendPoint : Hours {
  TimeRange time;
};

// The answer behind `usage`, the Fleet view and the digest.
struct Usage {
  TimeRange period;
  UsageRequest request;
  Tariff tariff;
  Tally totals;
  std::optional<double> cluster_activity, cluster_median_activity;
  std::vector<Tally> rows;
  std::size_t rows_left_out = 0;
  std::vector<Waste> waste, habits;  // The most GPU-hours first.
  std::vector<TrendPoint> trend;
  bool is_simulated = false;       // Any of it.
  std::vector<std::string> notes;  // What a limit kept out.
};

Usage tally_usage(const GpuAllocations& allocations, const UsageRequest& request, const Tariff& tariff);

}  // namespace fw
