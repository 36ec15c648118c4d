#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/result.h"
#include "core/code/stack_profile.h"

namespace fw {

// Empty fields match everything.
struct ThreadChoice {
  std::set<int> ranks;
  std::optional<ThreadRole> role;

  bool has_rank(int rank) const { return ranks.empty() || ranks.contains(rank); }
  bool has(const StackCount& count) const {
    return has_rank(count.rank) && count.role == role.value_or(count.role);
  }
};

// From numbers, and a role's name, which may be empty.
Result<ThreadChoice> parse_thread_choice(const std::vector<std::string>& ranks, const std::string& role);

}  // namespace fw
