#pragma once

#include <string_view>
#include <vector>

#include "analysis/gpu/gpu_state.h"

namespace fw {

struct RuledOut {
  GpuState state;
  std::string_view reason;  // A clause, such as "kernels never paused".
};

// Of the states that a GPU could be in where no rule names one.
struct Exclusions {
  std::vector<GpuState> remaining;
  std::vector<RuledOut> ruled_out;

  bool leaves(GpuState state) const;
  void rule_out(GpuState state, std::string_view reason);
};

// A state is ruled out when the means show that it cannot have held for half of the time. A hang and
// throttling come on top of another limit, and remain only where a reading points to them.
Exclusions exclusions_of(const GpuActivity& gpu, bool has_peers, const Thresholds& limits);

}  // namespace fw
