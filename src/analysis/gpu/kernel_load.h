#pragma once

#include <optional>

#include "analysis/gpu/gpu_activity.h"
#include "analysis/rules/thresholds.h"

namespace fw {

// Copies alone reach a few percent of the memory's bandwidth. From this share on, kernels ran.
inline constexpr double kBeyondCopies = 0.1;

// What a GPU's means say of the kernels themselves. A unit can only be active while one runs, so its activity
// counts relative to that time. Whatever was not measured is empty, or false.
struct KernelLoad {
  std::optional<double> running;  // The share of time with a kernel.
  std::optional<double> fill, pipe, dram;
  std::optional<double> memory;  // Memory activity, or bandwidth on that scale.
  std::optional<double> power;   // Of the limit, over the whole time. Empty if others draw on it too.
  bool has_counters = false;     // Any of SM, pipe and bandwidth.
  bool pipes_tell = false;       // Some pipe is active, or all were measured.
  bool at_power_limit = false;
  bool draws_little = false;
  bool is_hot = false;  // And no throttle reasons say whether that mattered.
};

KernelLoad kernel_load(const GpuActivity& gpu, const Thresholds& limits);

// Unlike `<` on an optional, false when the value is missing.
inline bool is_below(std::optional<double> value, double limit) { return value && *value < limit; }

}  // namespace fw
