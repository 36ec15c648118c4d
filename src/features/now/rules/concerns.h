#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "features/now/rules/node_now.h"

namespace fw {

struct NowTotals {
  std::int64_t nodes = 0, gpus = 0, free_on_drained_nodes = 0;
  std::array<std::int64_t, NodeNow::kStateNames.size()> nodes_by_state{};
  std::array<std::int64_t, GpuNow::kStateNames.size()> gpus_by_state{};

  std::int64_t of(NodeNow::State state) const { return nodes_by_state[static_cast<std::size_t>(state)]; }
  std::int64_t of(GpuNow::State state) const { return gpus_by_state[static_cast<std::size_t>(state)]; }
};

NowTotals total_up(const std::vector<NodeNow>& nodes);

// Nodes or GPUs that need attention for one reason.
struct Concern {
  std::string state;  // Of the nodes, or of the GPUs.
  std::vector<std::string> nodes;
  std::vector<std::string> gpus;  // Their indexes, where it is of GPUs.
  std::int64_t gpu_count = 0;
  std::string job, user, reason;
  std::optional<Millis> since;  // The latest of theirs.
};

// Silent nodes, then sick, unknown and idle GPUs, then drained nodes. Of each, the newest or the most
// wasteful come first.
std::vector<Concern> concerns_among(const std::vector<NodeNow>& nodes, Millis now);

}  // namespace fw
