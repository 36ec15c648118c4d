#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"

namespace fw {

// Seconds of devices, and what was measured of them. Idle, small, lost and hardware are parts of `measured`.
struct GpuTime {
  double held = 0, measured = 0, idle = 0, small = 0;
  double lost = 0;                               // In steps whose work was not kept.
  double hardware = 0;                           // Idle or lost, through a fault of the hardware.
  double active = 0;                             // In which a kernel ran.
  double joules = 0, with_joules = 0;            // Of the GPUs alone, and the GPU-seconds that they cover.
  double estimated_joules = 0;                   // Those from power over time, or from a share of a board.
  double node_joules = 0, with_node_joules = 0;  // Of nodes that the job had alone.

  void add(const GpuTime& more, double share = 1);
  void apportion_energy(double share) { estimated_joules = joules *= share; }
};

// In this order they stand in the ledger.
inline constexpr double GpuTime::* kGpuTimeParts[] = {&GpuTime::held,
                                                      &GpuTime::measured,
                                                      &GpuTime::idle,
                                                      &GpuTime::small,
                                                      &GpuTime::active,
                                                      &GpuTime::joules,
                                                      &GpuTime::with_joules,
                                                      &GpuTime::node_joules,
                                                      &GpuTime::with_node_joules,
                                                      &GpuTime::estimated_joules,
                                                      &GpuTime::lost,
                                                      &GpuTime::hardware};

inline void GpuTime::add(const GpuTime& more, double share) {
#pragma GCC unroll 16
  for (const auto part : kGpuTimeParts) this->*part += more.*part * share;
}

struct UsageSlice {
  TimeRange time;
  GpuTime gpu;
};

// Whether the work of an attempt is in doubt. One that was cancelled or preempted ended as somebody meant.
enum class AttemptEnd : std::uint8_t { kAsMeant, kFailedOrTimedOut, kHardware };

// How a job used its devices of one model and size.
struct DeviceUsage {
  std::string name;
  std::optional<double> share = 1;  // Of a board, for each. Empty for a part of unknown size.
  std::vector<UsageSlice> slices;   // In order. A wait between attempts has none.
  std::vector<std::string> nodes;
  std::vector<std::string> patterns;  // Of its waste: see analysis/cost/patterns.h.

  GpuTime total() const {
    GpuTime sum;
    for (const UsageSlice& slice : slices) sum.add(slice.gpu);
    return sum;
  }
};

// How a job used its GPUs, small enough to keep for good.
struct JobUsage {
  std::vector<DeviceUsage> devices;       // A job without GPUs has one, without slices.
  std::vector<std::string> traits;        // Its habits, and its kind if that delivers as it goes.
  std::string cause;                      // Of its early end.
  AttemptEnd end = AttemptEnd::kAsMeant;  // Of its last attempt.
  std::optional<double> productive_share;
};

}  // namespace fw
