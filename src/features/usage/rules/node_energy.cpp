#include "features/usage/rules/node_energy.h"

#include <algorithm>

#include "core/limits/cluster.h"
#include "formats/slurm/hostlist.h"

namespace fw {
namespace {

// False past the limit on host names.
bool drop_shared_energy(std::pmr::deque<NodeUse>& uses, const GpuAllocations& allocations) {
  std::ranges::sort(uses, [](const NodeUse& a, const NodeUse& b) { return a.time.start < b.time.start; });
  Names nodes;
  std::vector<NodeUse*> latest;  // By node.
  for (NodeUse& use : uses) {
    bool has_nodes = false;
    const bool is_listed = visit_nodes(allocations.names[use.nodes], [&](const std::string& name) {
      has_nodes = true;
      const Names::Id node = nodes.id_of(name);
      if (node >= latest.size()) latest.resize(node + 1);
      NodeUse*& before = latest[node];
      if (before && before->time.end > use.time.start) before->joules = use.joules = 0;
      if (!before || before->time.end < use.time.end) before = &use;
    });
    if (!is_listed || latest.size() > limit::kHostNames.most + 1) return false;
    // Outside the period, its neighbours are not known.
    if (!has_nodes || use.time.overlap(allocations.period) < use.time.length()) use.joules = 0;
  }
  return true;
}

}  // namespace

void add_node_energy(std::pmr::deque<NodeUse>& uses, GpuAllocations& allocations) {
  if (std::ranges::none_of(uses, [](const NodeUse& use) { return use.joules > 0; })) return;
  if (!drop_shared_energy(uses, allocations)) {
    allocations.notes.push_back(fmt::format("Slurm's energy of whole nodes is left out: there are {}.",
                                            limit::kHostNames.refusal().message));
    return;
  }
  for (const NodeUse& use : uses) {
    if (use.joules == 0) continue;
    double held = 0;
    for (std::uint32_t i = use.first; i < use.end; ++i) held += allocations.all[i].held;
    for (std::uint32_t i = use.first; i < use.end; ++i) {
      GpuAllocation& piece = allocations.all[i];
      if (piece.recorded.with_node_joules > 0 || piece.held == 0) continue;
      piece.recorded.node_joules = use.joules * piece.held / held;
      piece.recorded.with_node_joules = std::max(piece.held, piece.recorded.held);
    }
  }
}

}  // namespace fw
