#pragma once

#include <cstdint>
#include <string_view>

#include "core/hardware/amdgpu_events.h"
#include "core/hardware/driver_events.h"
#include "core/job/event.h"

namespace fw {

// An Xid with its meaning and class. An unlisted code is kept, with no class. Only the kernel log says
// whether a link's error was fatal.
Event xid_event(std::int64_t code, Millis time, Labels gpu, std::optional<bool> is_fatal = {});

// The same where the driver's recovery action is known, which settles Xid 154 and a link's error.
Event xid_event(std::int64_t code, Millis time, Labels gpu, RecoveryAction recovery);

inline constexpr std::int64_t kRecoveryActionXid = 154;
// Whether it says no more than the driver's recovery action does, so that a later word on that replaces it.
bool is_settled_by_recovery_action(const Event& event);

// An NVSwitch's error.
Event sxid_event(std::int64_t code, Millis time, Labels labels, std::optional<bool> is_fatal);

// Or its counterpart from an NVSwitch or from amdgpu.
inline bool is_xid(const Event& event) {
  return event.kind == event_kind::kXid || event.kind == event_kind::kSxid ||
         event.kind == event_kind::kAmdgpu;
}

// What to do about an Xid, an SXid, a lost GPU or one that needs recovery. Empty for other events.
Remedy remedy_for(const Event& event);
inline std::string_view action_for(const Event& event) { return remedy_for(event).action; }
inline bool leaves_node_unfit(const Event& event) { return remedy_for(event).needs_drain; }

}  // namespace fw
