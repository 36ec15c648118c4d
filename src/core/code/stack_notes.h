#pragma once

#include <string>

#include "core/metrics/labels.h"

namespace fw {

// Why a recorder read no stacks, or not those of every process.
struct StacksUnavailable {
  static constexpr const char* kKind = "stacks_unavailable";
  Labels labels;
  std::string reason;  // One plain sentence.

  static void fields(auto& self, auto& field) { field("reason", self.reason); }
};

}  // namespace fw
