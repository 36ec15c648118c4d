#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/metrics/series.h"

namespace fw {

// What is known of a GPU's power besides its readings.
struct PowerBudget {
  std::optional<double> default_limit;  // Its model's, which stands in where no limit was measured.
  bool is_shared = false;               // The readings also cover other slices or dies.
};

// What a GPU did over some time, as means. Whatever was not measured is empty.
struct GpuActivity {
  std::optional<double> utilization, engine, sm, tensor, fp64, fp32, fp16, dram, memory_busy;
  std::optional<double> power, power_limit, sm_clock, temperature, memory_used;
  std::optional<double> pcie_rx, pcie_tx, nvlink_rx, nvlink_tx;
  std::optional<double> thermal_throttled, power_throttled;
  std::optional<double> fault_throttled;  // Share of time under heat, hardware slowdown or the power brake.
  std::uint64_t throttle_reasons = 0;     // Any that was seen.
  PowerBudget budget;

  // Share of time that a kernel ran, from whichever counter there is.
  std::optional<double> kernel_share() const { return utilization ? utilization : engine; }
  // How much of the chip a running kernel fills.
  std::optional<double> fill() const;
  std::optional<double> busiest_pipe() const;
  std::string_view busiest_pipe_name() const;
  std::optional<double> full_power() const { return power_limit ? power_limit : budget.default_limit; }
  std::optional<double> power_share() const;
  std::optional<double> pcie() const { return std::max(pcie_rx, pcie_tx); }
  std::optional<double> nvlink() const { return std::max(nvlink_rx, nvlink_tx); }
};

GpuActivity activity_over(const Subject& gpu, std::span<const TimeRange> ranges);

// Weighted by the time that each stands for.
GpuActivity mean_activity(std::span<const std::pair<GpuActivity, Millis>> parts);

}  // namespace fw
