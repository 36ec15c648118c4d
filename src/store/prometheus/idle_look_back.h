#pragma once

#include <array>

#include "core/hardware/idle_clock.h"

// When an idle GPU last worked, from the peaks that an engine gives of ever longer steps.
namespace fw {

struct LookBack {
  Millis span, step;
};
// Each goes on from where the one before ended.
inline constexpr std::array<LookBack, 3> kIdleLookBacks = {
    {{kHour, kMinute}, {kDay, 10 * kMinute}, {kForever, 2 * kHour}}};

// Whether it was seen to do nothing from `time` on, and what came before is still unknown.
bool may_be_idle_before(const IdleClock& activity, Millis time);

// Takes the peaks from the latest backwards, up to the last work or a gap. Each is of the step before it.
// They may be of several series, since an agent that starts again can get other labels.
void extend_idleness_back(IdleClock& activity, Points peaks, Millis step);

}  // namespace fw
