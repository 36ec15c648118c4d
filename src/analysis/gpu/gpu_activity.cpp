#include "analysis/gpu/gpu_activity.h"

#include "analysis/gpu/activity_reader.h"
#include "analysis/series/statistics.h"
#include "core/hardware/gpu_flags.h"
#include "core/metrics/catalogue.h"

namespace fw {
namespace {

using A = GpuActivity;

struct Field {
  Key key;
  std::optional<double> A::* value;
};

constexpr Field kFields[] = {{"gpu_utilization", &A::utilization},
                             {"gpu_engine_active", &A::engine},
                             {"gpu_sm_active", &A::sm},
                             {"gpu_tensor_active", &A::tensor},
                             {"gpu_fp64_active", &A::fp64},
                             {"gpu_fp32_active", &A::fp32},
                             {"gpu_fp16_active", &A::fp16},
                             {"gpu_dram_active", &A::dram},
                             {"gpu_memory_busy", &A::memory_busy},
                             {"gpu_power", &A::power},
                             {"gpu_power_limit", &A::power_limit},
                             {"gpu_sm_clock", &A::sm_clock},
                             {"gpu_temperature", &A::temperature},
                             {"gpu_memory_used", &A::memory_used},
                             {"gpu_pcie_rx", &A::pcie_rx},
                             {"gpu_pcie_tx", &A::pcie_tx},
                             {"gpu_nvlink_rx", &A::nvlink_rx},
                             {"gpu_nvlink_tx", &A::nvlink_tx},
                             {"gpu_thermal_throttled", &A::thermal_throttled},
                             {"gpu_power_throttled", &A::power_throttled}};

constexpr Key kReasons = "gpu_throttle_reasons";
constexpr Key kNvlinkTraffic = "gpu_nvlink_traffic";

}  // namespace

std::optional<double> GpuActivity::fill() const {
  // Engine activity covers the same time as SM activity. Utilization is a glimpse.
  const auto running = engine ? engine : utilization;
  return sm && running > 0.0 ? std::optional(std::min(1.0, *sm / *running)) : std::nullopt;
}

std::optional<double> GpuActivity::busiest_pipe() const { return std::max({tensor, fp64, fp32, fp16}); }

std::string_view GpuActivity::busiest_pipe_name() const {
  const auto busiest = busiest_pipe();
  return busiest == tensor ? "Tensor Cores"
         : busiest == fp64 ? "FP64 units"
         : busiest == fp32 ? "FP32 units"
                           : "FP16 units";
}

std::optional<double> GpuActivity::power_share() const {
  return power && full_power() > 0.0 ? std::optional(*power / *full_power()) : std::nullopt;
}

ActivityReader::ActivityReader(const Subject& gpu)
    : nvlink_traffic_(gpu.points(kNvlinkTraffic.name())), reasons_(gpu.points(kReasons.name())) {
  for (const Field& field : kFields) fields_.push_back(gpu.points(field.key.name()));
}

GpuActivity activity_over(const Subject& gpu, std::span<const TimeRange> ranges) {
  return ActivityReader(gpu).over(ranges);
}

GpuActivity ActivityReader::over(std::span<const TimeRange> ranges) {
  GpuActivity activity;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    PointSpan& points = fields_[i];
    // One earlier sample stays, to tell what the next covers.
    while (ranges.size() == 1 && points.size() > 1 && points[1].time < ranges[0].start)
      points = points.subspan(1);
    if (!points.empty()) activity.*kFields[i].value = mean_over(points, ranges);
  }
  if (const auto both_ways = mean_over(nvlink_traffic_, ranges); both_ways && !activity.nvlink())
    activity.nvlink_rx = activity.nvlink_tx = *both_ways / 2;
  WeightedMean faulty, capped;
  for (const TimeRange range : ranges) {
    for_each_sample(reasons_, range, [&](const Point& point, Millis covered) {
      const std::uint64_t reasons = to_bits(point.value);
      activity.throttle_reasons |= reasons;
      faulty.add(reasons & throttle::kFaults ? 1 : 0, static_cast<double>(covered));
      capped.add(reasons & throttle::kPowerCap ? 1 : 0, static_cast<double>(covered));
    });
  }
  activity.fault_throttled = std::max(faulty.value(), activity.thermal_throttled);
  if (!activity.power_throttled) activity.power_throttled = capped.value();
  return activity;
}

GpuActivity mean_activity(std::span<const std::pair<GpuActivity, Millis>> parts) {
  GpuActivity result;
  const auto average = [&](std::optional<double> A::* field) {
    WeightedMean mean;
    for (const auto& [activity, time] : parts) mean.add(activity.*field, static_cast<double>(time));
    result.*field = mean.value();
  };
  for (const Field& field : kFields) average(field.value);
  average(&A::fault_throttled);
  WeightedMean default_limit;
  for (const auto& [activity, time] : parts) {
    result.throttle_reasons |= activity.throttle_reasons;
    result.budget.is_shared |= activity.budget.is_shared;
    default_limit.add(activity.budget.default_limit, static_cast<double>(time));
  }
  result.budget.default_limit = default_limit.value();
  return result;
}

}  // namespace fw
