#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/metrics/catalogue.h"
#include "core/metrics/series.h"

namespace fw {

// The readings of one GPU at one moment by which the others are checked.
struct GpuSample {
  std::optional<double> utilization, power, power_limit, energy, temperature, sm;
  std::optional<double> engine, tensor, dram, memory_busy;
};

struct SampleField {
  Key key;
  std::optional<double> GpuSample::* value;
};

// The first are needed to check any reading, and the rest only for profiling counters.
inline constexpr std::size_t kFieldsForAnyReading = 6;
inline constexpr SampleField kSampleFields[] = {
    {"gpu_utilization", &GpuSample::utilization}, {"gpu_power", &GpuSample::power},
    {"gpu_power_limit", &GpuSample::power_limit}, {"gpu_energy", &GpuSample::energy},
    {"gpu_temperature", &GpuSample::temperature}, {"gpu_sm_active", &GpuSample::sm},
    {"gpu_engine_active", &GpuSample::engine},    {"gpu_tensor_active", &GpuSample::tensor},
    {"gpu_dram_active", &GpuSample::dram},        {"gpu_memory_busy", &GpuSample::memory_busy}};

// Lines a GPU's series up with the samples of one of them, which are asked for in order.
class SampleWalk {
 public:
  SampleWalk(const Subject& gpu, PointSpan leader);
  GpuSample at(std::size_t index);

 private:
  struct Cursor {
    PointSpan points;
    std::size_t next = 0;
    std::optional<double> GpuSample::* value;
  };
  PointSpan leader_;
  std::vector<Cursor> cursors_;
};

// What one rule took from one GPU.
struct Dropped {
  std::int64_t count = 0;
  Millis first = kForever;
  Millis length = 0;  // Of the stretches that it was taken from.
};

// A series' key without the ending of a companion (see core/metrics/series.h).
std::string_view key_of_metric(const Series& series);

enum class Erased : std::uint8_t { kAll, kOnlyZeros };

// Erases the points within `stretches`, which are in order. It returns how many of them lay in `counted`.
std::int64_t erase_within(Points& points, std::span<const TimeRange> stretches, TimeRange counted,
                          Erased which = Erased::kAll);

// With the time of those parts of `stretches` that lie in `counted`.
Dropped dropped_from(std::span<const TimeRange> stretches, TimeRange counted, std::int64_t count);

}  // namespace fw
