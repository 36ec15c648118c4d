#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/job/event.h"

namespace fw {

namespace event_kind {
inline constexpr const char* kGpuRecovery = "gpu_recovery";  // Its code is a RecoveryAction.
inline constexpr const char* kGpuRecovered = "gpu_recovered";
// The agent let go of the driver on purpose, and took it up again.
inline constexpr const char* kDriverReleased = "driver_released";
inline constexpr const char* kDriverResumed = "driver_resumed";
}  // namespace event_kind

// What to do about a fault.
struct Remedy {
  std::string_view action;
  bool needs_drain = false;  // The hardware is unfit for the next job.
};
constexpr Remedy after_drain(std::string_view action) { return {.action = action, .needs_drain = true}; }

// What NVIDIA's driver says must be done before a GPU is fit again, by its numbers. Later drivers may add
// more.
enum class RecoveryAction : std::uint8_t {
  kNone,
  kGpuReset,
  kNodeReboot,
  kDrainP2p,
  kDrainAndReset,
  kRecoverImexDomain,
  kOther
};

RecoveryAction recovery_action_numbered(double number);
// By the words of nvidia-smi or of the kernel's log. Empty for others, such as "N/A".
std::optional<RecoveryAction> recovery_action_named(std::string_view name);

inline bool is_reset(RecoveryAction action) {
  return action == RecoveryAction::kGpuReset || action == RecoveryAction::kDrainAndReset;
}

// "the GPU needs a reset", and what to do about it.
const char* meaning_of(RecoveryAction action);
Remedy remedy_for(RecoveryAction action);

// A gpu_recovery, or for kNone a gpu_recovered.
Event recovery_event(RecoveryAction action, Millis time, Labels gpu);

}  // namespace fw
