#pragma once

#include "core/limits/limit.h"

// Of the reader of Python stacks.
namespace fw::limit {

inline constexpr Limit kStackDepth{"stack_depth", 256, "frames in a stack", Limit::In::kThings, "sample"};

inline constexpr const Limit* kOfStacks[] = {&kStackDepth};

}  // namespace fw::limit
