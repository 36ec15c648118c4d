#pragma once

#include <optional>

#include "core/job/event.h"
#include "core/job/program_error.h"

namespace fw {

// An engine and older recordings hold a program's error only as an event's sentence.
std::optional<ProgramError> error_in_event(const Event& event);

}  // namespace fw
