#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/time.h"

namespace fw {

// GPU-seconds, and what was measured of them. Idle and small are parts of `measured`.
struct GpuTime {
  double held = 0, measured = 0, idle = 0, small = 0;
  double active = 0;                             // In which a kernel ran.
  double joules = 0, with_joules = 0;            // Of the GPUs alone, and the GPU-seconds that they cover.
  double estimated_joules = 0;                   // Those from power over time, rather than from a counter.
  double node_joules = 0, with_node_joules = 0;  // Of nodes that the job had alone.

  void add(const GpuTime& more, double share = 1);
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
                                                      &GpuTime::estimated_joules};

inline void GpuTime::add(const GpuTime& more, double share) {
  for (const auto part : kGpuTimeParts) this->*part += more.*part * share;
}

struct UsageSlice {
  TimeRange time;
  GpuTime gpu;
};

// How a job used its GPUs, small enough to keep for good.
struct JobUsage {
  std::vector<UsageSlice> slices;  // In order. A wait between attempts has none.
  std::string model;
  std::vector<std::string> nodes;
  std::vector<std::string> patterns;  // See analysis/usage/patterns.h.
  std::string cause;                  // Of its early end.
  bool is_lost = false;               // Its last attempt failed late.
  std::optional<double> productive_share;

  GpuTime total() const {
    GpuTime sum;
    for (const UsageSlice& slice : slices) sum.add(slice.gpu);
    return sum;
  }
};

}  // namespace fw
