#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sources/python/interpreter/bytecode.h"

namespace fw::cpython {

struct InstructionRange {
  std::uint32_t first = 0, last = 0;

  bool holds(std::uint32_t instruction) const { return first <= instruction && instruction <= last; }
};

// Where a function evaluates a model. On a stack, a forward pass that is written above the training step
// looks like a teacher's, but the code around it differs: it lies between `eval()` and `train()`, or in a
// block without gradients that names held-out data.
std::vector<InstructionRange> find_evaluation_blocks(std::span<const LoadedName> names,
                                                     std::span<const int> lines);

}  // namespace fw::cpython
