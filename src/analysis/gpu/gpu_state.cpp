#include "analysis/gpu/gpu_state.h"

#include <algorithm>

#include "analysis/gpu/exclusions.h"
#include "analysis/gpu/kernel_load.h"

namespace fw {
namespace {

constexpr double kHighestDramActivity = 0.8;
constexpr double kHighestPipeActivity = 0.93;

bool is_memory_bound(const GpuActivity& gpu, const KernelLoad& load, const Thresholds& limits) {
  if (!load.dram) return load.memory >= limits.memory_busy && !(load.pipe >= limits.compute_pipe_active);
  return load.dram >= limits.memory_dram_active && memory_load(gpu) > compute_load(gpu);
}

bool is_compute_bound(const KernelLoad& load, const Thresholds& limits) {
  if (load.pipes_tell) return load.pipe >= limits.compute_pipe_active;
  return load.at_power_limit && is_below(load.memory, limits.compute_memory_busy);
}

// Traffic alone proves nothing: the fastest runs move the most.
bool is_communication_bound(const GpuActivity& gpu, const KernelLoad& load, const Thresholds& limits) {
  const bool does_little = load.fill ? is_below(load.fill, limits.communication_fill)
                                     : is_below(load.memory, limits.communication_memory_busy);
  return load.running >= limits.starved_utilization &&
         std::max(gpu.pcie(), gpu.nvlink()) >= limits.communication_rate && does_little;
}

bool is_underfilled(const GpuActivity& gpu, const KernelLoad& load, const Thresholds& limits) {
  if (!load.running) return is_below(gpu.sm, limits.underfilled_sm_active);
  return load.running >= limits.underfilled_utilization && is_below(load.fill, limits.underfilled_fill);
}

// Tensor Cores that were not measured may be the busier, unless the memory is near its peak.
GpuState classify_by_effects(const GpuActivity& gpu, const KernelLoad& load, const Thresholds& limits) {
  constexpr double kNearPeak = 0.9;
  if (!load.has_counters && !load.at_power_limit) return GpuState::kUnknown;
  if (is_memory_bound(gpu, load, limits) && (gpu.tensor || memory_load(gpu) >= kNearPeak))
    return GpuState::kMemory;
  return is_compute_bound(load, limits) ? GpuState::kCompute : GpuState::kBusy;
}

// For a GPU that had kernels most of the time, and no unit at its limit.
GpuState classify_by_exclusion(const GpuActivity& gpu, const KernelLoad& load, bool has_peers,
                               const Thresholds& limits) {
  const Exclusions exclusions = exclusions_of(gpu, has_peers, limits);
  // Kernels that hardly load the chip end before the host has the next one ready.
  if (load.running && load.draws_little && exclusions.leaves(GpuState::kStarved)) return GpuState::kStarved;
  // Counters have had their say: what they leave was measured under its limit. Heat alone proves nothing.
  const bool is_decided = exclusions.remaining.size() == 1 && !load.has_counters && !load.is_hot;
  return is_decided ? exclusions.remaining.front() : GpuState::kBusy;
}

}  // namespace

double memory_load(const GpuActivity& activity) { return activity.dram.value_or(0) / kHighestDramActivity; }

double compute_load(const GpuActivity& activity) {
  return activity.busiest_pipe().value_or(0) / kHighestPipeActivity;
}

GpuState classify(const Window& window, bool has_peers, const Thresholds& limits) {
  const GpuActivity& gpu = window.activity;
  const KernelLoad load = kernel_load(gpu, limits);
  if (!load.running && !gpu.sm)
    return window.saw_kernel ? classify_by_effects(gpu, load, limits) : GpuState::kUnknown;
  if (!window.saw_kernel) return window.saw_transfer ? GpuState::kStarved : GpuState::kIdle;
  if (std::max(load.running, gpu.sm) >= limits.throttled_utilization &&
      gpu.fault_throttled >= limits.throttled_share)
    return GpuState::kThrottled;
  // No unit limits a GPU that often has nothing to run. One at its power limit has no more to give.
  const bool runs_dry = is_below(load.running, limits.starved_utilization) && !load.at_power_limit;
  if (!runs_dry && is_memory_bound(gpu, load, limits)) return GpuState::kMemory;
  if (!runs_dry && is_compute_bound(load, limits)) return GpuState::kCompute;
  if (has_peers && is_communication_bound(gpu, load, limits)) return GpuState::kCommunication;
  // Copies can count as utilization, and run no kernel.
  if (window.saw_transfer && is_below(gpu.sm, limits.idle_sm_active)) return GpuState::kStarved;
  if (is_underfilled(gpu, load, limits)) return GpuState::kUnderfilled;
  return runs_dry ? GpuState::kStarved : classify_by_exclusion(gpu, load, has_peers, limits);
}

bool shows_signs_of_hang(const GpuActivity& activity, std::optional<double> highest_power,
                         const Thresholds& limits) {
  const auto full_power = activity.full_power() ? activity.full_power() : highest_power;
  return activity.kernel_share() >= limits.saturated_utilization &&
         is_below(activity.dram ? activity.dram : activity.memory_busy, limits.hung_memory_activity) &&
         is_below(activity.power, limits.hung_power * full_power.value_or(0)) &&
         activity.busiest_pipe().value_or(0) < limits.hung_memory_activity &&
         std::max(activity.pcie(), activity.nvlink()).value_or(0) < limits.transfer_rate;
}

}  // namespace fw
