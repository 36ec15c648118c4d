#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace fw {

// The binary file gpu_metrics of the amdgpu driver, in base units. What a card or version lacks is empty.
struct AmdMetrics {
  std::optional<double> utilization, memory_busy, power, energy;
  std::optional<double> edge_temperature, hotspot_temperature, memory_temperature;
  std::optional<double> core_clock, memory_clock, pcie_width, pcie_replays;
  std::optional<double> xgmi_read, xgmi_written;  // Running totals of bytes.
  std::optional<double> throttle_reasons;         // The bits of gpu_flags.h.
  // The firmware's running count of ticks, and of those in which each limit held the clocks down.
  std::optional<double> ticks, power_limited_ticks, socket_hot_ticks, memory_hot_ticks;
};

// Versions 1.1 to 1.8. Any other gives nothing, and the driver's text files stand in.
AmdMetrics parse_gpu_metrics(std::string_view bytes);

}  // namespace fw
