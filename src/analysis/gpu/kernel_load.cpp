#include "analysis/gpu/kernel_load.h"

#include <algorithm>

namespace fw {
namespace {

// Utilization is a glimpse, and no unit is active for longer than kernels run.
std::optional<double> share_with_kernels(const GpuActivity& gpu, const Thresholds& limits) {
  const auto told = gpu.kernel_share(), proven = std::max({gpu.sm, gpu.busiest_pipe(), gpu.dram});
  if (!told) return told;
  if (*told >= limits.idle_utilization) return proven >= kBeyondCopies ? std::max(told, proven) : told;
  // Power does not outvote a second counter that also saw no kernel.
  const bool is_stuck = proven >= kBeyondCopies ||
                        (gpu.power_share() >= limits.compute_power && !gpu.budget.is_shared && !gpu.sm);
  if (!is_stuck) return told;
  return gpu.engine >= limits.idle_utilization ? std::max(gpu.engine, proven) : std::nullopt;
}

}  // namespace

KernelLoad kernel_load(const GpuActivity& gpu, const Thresholds& limits) {
  constexpr double kNearlyAlways = 0.5, kPipeInUse = 0.05;
  KernelLoad load{.running = share_with_kernels(gpu, limits), .fill = gpu.fill()};
  const auto while_running = [&](std::optional<double> activity) {
    return activity && load.running > 0.0 ? std::optional(std::min(1.0, *activity / *load.running))
                                          : activity;
  };
  load.pipe = while_running(gpu.busiest_pipe());
  load.dram = while_running(gpu.dram);
  load.memory = load.dram ? *load.dram * limits.memory_busy / limits.memory_dram_active
                          : while_running(gpu.memory_busy);
  // The two come from one call, and are stuck together.
  if (gpu.kernel_share() && !load.running && !load.dram) load.memory.reset();
  load.has_counters = gpu.sm || gpu.dram || load.pipe;
  load.pipes_tell = load.pipe >= kPipeInUse || (gpu.tensor && gpu.fp32);

  // The cap also holds at rest on some cards. Under load it shows that the limit is not the default one.
  const bool is_capped = gpu.power_throttled >= kNearlyAlways && !gpu.power_limit;
  const bool is_saturated = load.running >= limits.saturated_utilization;
  if (!gpu.budget.is_shared && !is_capped) load.power = gpu.power_share();
  load.at_power_limit = (is_capped && is_saturated) || (gpu.power_share() >= limits.compute_power &&
                                                        (is_saturated || !gpu.budget.is_shared));
  load.is_hot = !gpu.fault_throttled && gpu.temperature >= limits.hot_celsius;
  // Clocks that heat holds down draw little too.
  load.draws_little = is_below(load.power, limits.light_power) && !load.is_hot;
  return load;
}

}  // namespace fw
