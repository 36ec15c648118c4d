#include "analysis/sizing/gpu_sizing.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/host/host_limit.h"
#include "core/base/text.h"
#include "core/hardware/unified_memory.h"
#include "core/job/allocation.h"

namespace fw {
namespace {

struct SliceableCard {
  std::string_view model;
  double memory_gb;  // Tells the sizes of one model apart.
  int compute_slices;
  int profile_gb[3];  // Of the profiles 1g, 2g and 3g; 0 where that would be most of the card.
};

constexpr SliceableCard kCards[] = {{"A30", 24, 4, {6, 12, 0}},     {"A100", 40, 7, {5, 10, 20}},
                                    {"A100", 80, 7, {10, 20, 40}},  {"A800", 80, 7, {10, 20, 40}},
                                    {"H100", 80, 7, {10, 20, 40}},  {"H100", 94, 7, {12, 24, 47}},
                                    {"H800", 80, 7, {10, 20, 40}},  {"GH200", 96, 7, {12, 24, 48}},
                                    {"H200", 141, 7, {18, 35, 71}}, {"B200", 180, 7, {23, 45, 90}}};

std::string mig_profile(const GpuAssessment& gpu, double memory, double load) {
  constexpr double kUsable = 0.9;  // A slice has less than its name says.
  const std::string name = replace_all(gpu.inventory.name, "-", " ");
  const auto parts = words(name);
  const double fitted = gpu.metrics.max("gpu_memory_total").value_or(0) / kGiB;
  for (const SliceableCard& card : kCards) {
    if (std::ranges::count(parts, card.model) == 0 || std::abs(fitted / card.memory_gb - 1) > 0.07) continue;
    for (int slices = 1; slices <= 3; ++slices) {
      const int gb = card.profile_gb[slices - 1];
      if (memory <= gb * kUsable * kGiB && load * card.compute_slices <= slices)
        return fmt::format("{}g.{}gb", slices, gb);
    }
  }
  return "";
}

// One that ran no kernel may hold part of the model, and one without readings may have done anything.
bool is_needed(const GpuAssessment& gpu) {
  return !gpu.was_seen_throughout() || gpu.did_work() || gpu.has_trickle() || gpu.holds_data();
}

}  // namespace

Size size_gpus(const JobAssessment& job) {
  std::map<std::string, Size> by_node;
  for (const GpuAssessment& gpu : job.gpus) {
    Size& node = by_node.try_emplace(label_value(gpu.labels, label::kNode), Size{0, 0, 0}).first->second;
    *node.reserved += 1;
    *node.used += gpu.did_work() ? 1 : 0;
    *node.advised += is_needed(gpu) ? 1 : 0;
  }
  Size size;
  for (const auto& [name, node] : by_node)
    size = {std::max(size.reserved, node.reserved), std::max(size.used, node.used),
            std::max(size.advised, node.advised)};
  if (const auto allocated = job.allocated(&Allocation::gpus_per_node);
      allocated > size.reserved.value_or(0)) {
    const double unseen = *allocated - size.reserved.value_or(0);
    return {allocated, std::nullopt, size.advised.value_or(0) + unseen,
            fmt::format("The command could not see {:.0f} of the job's GPUs. Give those back unless another "
                        "part of the job uses them.",
                        unseen)};
  }
  if (job.gpus.empty()) return {};
  if (std::ranges::any_of(
          job.gpus, [](const GpuAssessment& gpu) { return !gpu.did_work() && !gpu.was_seen_throughout(); }))
    return {size.reserved, std::nullopt, size.advised,
            "A GPU was not measured for the whole run, so it may be needed."};
  size.reason = size.advised == 0.0        ? "The job never used a GPU."
                : size.advised > size.used ? "A GPU ran next to nothing but held data, so it may be needed."
                : size.advised < size.reserved ? "The job never used the other GPUs."
                : job.gpus.size() == 1 && job.gpus[0].state() == GpuState::kIdle
                    ? "The GPU was mostly idle, but the job ran a few kernels on it."
                : size.reserved == 1.0 ? "The job used its GPU."
                                       : "The job used all of its GPUs.";
  return size;
}

DeviceKind device_of(const JobAssessment& job) {
  if (job.gpus.empty()) return {};
  DeviceKind device{job.gpus[0].inventory.name, job.gpus[0].labels.contains(label::kMig)};
  // The name goes into a job script, so only a plain profile is taken from it.
  const auto parts = words(device.model);
  if (device.is_slice && !parts.empty() && contains(parts.back(), "g.") &&
      parts.back().find_first_not_of("0123456789cg.b+me") == std::string_view::npos)
    device.mig_profile = parts.back();
  return device;
}

std::optional<SmallerGpu> find_smaller_gpu(const JobAssessment& job, const Thresholds& limits) {
  constexpr double kSeldom = 0.05, kHalfACard = 0.5;
  if (std::ranges::count_if(job.gpus, is_needed) != 1) return std::nullopt;
  const GpuAssessment& gpu = *std::ranges::find_if(job.gpus, is_needed);
  const auto peak = gpu.metrics.max("gpu_memory_used"), fitted = gpu.metrics.max("gpu_memory_total");
  if (!gpu.did_work() || !gpu.was_seen_throughout() || !peak || !fitted || gpu.labels.contains(label::kMig))
    return std::nullopt;
  // It is part of the processor, so there is no smaller one to ask for.
  if (has_unified_memory(gpu.inventory)) return std::nullopt;
  using enum GpuState;
  const bool may_be_limit =
      gpu.timeline.share_of({kCompute, kMemory, kBusy, kThrottled, kHung, kCommunication}) > kSeldom;
  // Once it is fed, it will be busier.
  const bool waits_for_host = gpu.state() == kStarved && gpu.host_while_starved &&
                              find_host_limit(*gpu.host_while_starved, limits) != HostLimit::kNone;
  const GpuActivity activity = gpu.while_working();
  const auto load = std::max(activity.sm ? activity.sm : activity.kernel_share(), activity.dram);
  const double memory = std::ceil(std::max(*peak * limits.sizing_headroom, kGiB) / kGiB) * kGiB;
  if (may_be_limit || waits_for_host || !load || *load > limits.low_utilization ||
      memory > kHalfACard * *fitted)
    return std::nullopt;
  return SmallerGpu{memory,
                    job.vendor().is_nvidia() ? mig_profile(gpu, memory, *load * limits.sizing_headroom) : "",
                    fmt::format("The job kept {} of the GPU busy and held at most {} of its {}.",
                                percent(*load), byte_size(*peak), byte_size(*fitted))};
}

}  // namespace fw
