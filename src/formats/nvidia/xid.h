#pragma once

#include <cstdint>

#include "core/event.h"

namespace fw {

// An Xid with its meaning and whose fault it usually is. An unlisted code is kept, with no class.
Event xid_event(std::int64_t code, Millis time, Labels gpu);

}  // namespace fw
