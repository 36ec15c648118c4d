#include "analysis/gpu/exclusions.h"

#include <algorithm>
#include <initializer_list>

#include "analysis/gpu/kernel_load.h"

namespace fw {
namespace {

// The highest mean of a share that stays under `level` for half of the time.
double highest_mean_under(double level) { return (level + 1) / 2; }
// The lowest mean of one that reaches it for half of the time.
double lowest_mean_over(double level) { return level / 2; }

bool may_hang(const GpuActivity& gpu, const KernelLoad& load, const Thresholds& limits) {
  const bool is_refuted = is_below(load.running, limits.saturated_utilization) ||
                          load.power >= limits.hung_power || load.at_power_limit ||
                          std::max(load.memory, load.pipe) >= limits.hung_memory_activity ||
                          std::max(gpu.pcie(), gpu.nvlink()) >= limits.transfer_rate;
  return !is_refuted && (load.memory || load.draws_little);
}

// In each of these, most of the chip has nothing to do.
void rule_out_emptiness(Exclusions& exclusions, std::string_view reason) {
  using enum GpuState;
  for (const GpuState state : {kIdle, kHung, kStarved, kUnderfilled, kCommunication})
    exclusions.rule_out(state, reason);
}

void weigh_time_with_kernels(Exclusions& exclusions, const GpuActivity& gpu, const KernelLoad& load,
                             const Thresholds& limits) {
  using enum GpuState;
  if (std::max({gpu.sm, load.pipe, load.dram}) >= limits.idle_sm_active)
    exclusions.rule_out(kIdle, "the chip was active");
  if (gpu.pcie() >= limits.transfer_rate) exclusions.rule_out(kIdle, "data was being copied");
  if (std::max(load.running, gpu.sm) >= limits.saturated_utilization) {
    exclusions.rule_out(kStarved, "kernels hardly paused");
  } else if (load.running) {
    exclusions.rule_out(kCommunication, "kernels paused, which they do not while they wait for a peer");
  }
}

void weigh_units(Exclusions& exclusions, const KernelLoad& load, const Thresholds& limits) {
  using enum GpuState;
  if (is_below(load.memory, lowest_mean_over(limits.memory_busy)))
    exclusions.rule_out(kMemory, "the memory mostly rested");
  if (load.draws_little) exclusions.rule_out(kCompute, "the power was too low for full arithmetic");
  // Full SMs may be working in units that no counter shows, such as the integer ones.
  const bool is_filled = load.fill >= highest_mean_under(limits.underfilled_fill);
  if (load.pipes_tell && !is_filled && is_below(load.pipe, lowest_mean_over(limits.compute_pipe_active)))
    exclusions.rule_out(kCompute, "the arithmetic units mostly rested");
  if (is_filled) exclusions.rule_out(kUnderfilled, "kernels filled most of the SMs");
  if (load.fill >= highest_mean_under(limits.communication_fill))
    exclusions.rule_out(kCommunication, "kernels filled most of the SMs");
}

}  // namespace

bool Exclusions::leaves(GpuState state) const { return std::ranges::count(remaining, state) > 0; }

void Exclusions::rule_out(GpuState state, std::string_view reason) {
  if (std::erase(remaining, state) > 0) ruled_out.push_back({state, reason});
}

Exclusions exclusions_of(const GpuActivity& gpu, bool has_peers, const Thresholds& limits) {
  using enum GpuState;
  const KernelLoad load = kernel_load(gpu, limits);
  Exclusions exclusions{.remaining = {kCompute, kMemory, kUnderfilled, kStarved}};
  if (has_peers) exclusions.remaining.push_back(kCommunication);
  if (!load.running) exclusions.remaining.push_back(kIdle);
  if (may_hang(gpu, load, limits)) exclusions.remaining.push_back(kHung);

  weigh_time_with_kernels(exclusions, gpu, load, limits);
  if (load.at_power_limit || load.power >= highest_mean_under(limits.light_power))
    rule_out_emptiness(exclusions, "the power was too high for a chip that mostly rests");
  if (load.memory >= highest_mean_under(limits.communication_memory_busy))
    rule_out_emptiness(exclusions, "the memory worked too hard for a chip that mostly rests");
  weigh_units(exclusions, load, limits);
  // Either the cooling has failed, and then throttling is the state, or the chip works hard.
  if (load.is_hot) {
    rule_out_emptiness(exclusions,
                       "a chip that mostly rests does not get this hot, unless its cooling fails");
    exclusions.remaining.push_back(kThrottled);
  }
  return exclusions;
}

}  // namespace fw
