#pragma once

#include "features/usage/rules/gpu_allocations.h"

namespace fw {

// An attempt on its nodes, with the energy that Slurm gives it.
struct NodeUse {
  TimeRange time;
  Names::Id nodes;
  std::uint32_t first, end;  // Its allocations.
  double joules;
};

// Slurm gives each job the energy of its whole nodes, whoever else was on them. It is added only where
// nobody was.
void add_node_energy(std::pmr::deque<NodeUse>& uses, GpuAllocations& allocations);

}  // namespace fw
