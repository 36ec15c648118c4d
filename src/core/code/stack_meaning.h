#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/code/code_site.h"
#include "core/code/phase.h"
#include "core/code/stack_profile.h"
#include "core/code/users_code.h"

namespace fw {

constexpr std::string_view thread_role_name(ThreadRole role) {
  return role == ThreadRole::kMain ? "main" : role == ThreadRole::kLoader ? "loader" : "other";
}

// What the thread was doing, whatever the phase.
enum class Activity : std::uint8_t {
  kUnknown,
  kModel,        // Forward, backward or the optimizer, or a framework's arithmetic.
  kHostCode,     // The user's own Python, or a library that is none of the others.
  kSynchronize,  // Waiting for a GPU's result: item(), cpu(), synchronize().
  kCollective,   // In a call that waits for other ranks.
  kLoaderWait,   // Waiting for a batch from workers.
  kFileAccess,   // Reading, writing or downloading.
  kSleep,        // Any other wait: a sleep, a lock, a child process.
  kSetUp,        // Importing an installed package, or a framework's own preparations.
  kIdle          // A worker or helper thread with nothing to do.
};

struct StackMeaning {
  Phase phase = Phase::kOther;
  Activity activity = Activity::kUnknown;
  std::optional<CodeSite> site;  // The innermost frame of the user's own code.
  std::string calling;           // What that was calling: "PIL: decoding", "time.sleep". Empty for nothing.
  bool is_in_backward = false;   // Where a rank also waits for the others' gradients.
  bool is_in_model = false;      // Beyond doubt, and not just in arithmetic.
};

using MeaningVisitor = std::function<void(const StackInterval&, const StackCount&, const StackMeaning&)>;

// Visits each count of each interval, in order. The phase may depend on what came before: what precedes a
// rank's first step is start-up, unless `is_from_start` is false.
void interpret_stacks(const StackProfile& profile, bool is_from_start, const MeaningVisitor& visit);

}  // namespace fw
