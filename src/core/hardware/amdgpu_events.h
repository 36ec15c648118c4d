#pragma once

#include <cstdint>

#include "core/hardware/driver_events.h"
#include "core/job/event.h"

namespace fw {

namespace event_kind {
inline constexpr const char* kAmdgpu = "amdgpu";  // AMD's counterpart of an Xid. Its code is an AmdgpuCode.
}  // namespace event_kind

// The driver numbers none of its messages, so these are ours. They are stored, and can never change.
enum class AmdgpuCode : std::uint8_t {
  kPageFault = 1,
  kRingTimeout = 2,
  kReset = 3,
  kResetFailed = 4,
  kLostFromBus = 5,
  kUncorrectable = 6,
  kTooManyBadPages = 7,
  kOverheated = 8,
  kInitFailed = 9
};

// With its meaning and class. A code of some later version is kept, with neither.
Event amdgpu_event(std::int64_t code, Millis time, Labels gpu);

Remedy amdgpu_remedy(const Event& event);

// Whether `later` is a reset that worked, and so put an end to what `event` tells of.
bool is_cured_by(const Event& event, const Event& later);

}  // namespace fw
