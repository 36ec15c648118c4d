#pragma once

#include <optional>

#include "record/channel.h"
#include "record/run_plan.h"

namespace fw {

// The recorder's first message: the job exists in the store. Later ones are text for the user.
inline constexpr std::string_view kRecorderReady{"\0", 1};

// The recorder process's work: samples until the supervisor sends the job's Ending, or is gone.
// With `crash_signal` it takes over from a recorder that crashed, and leaves accelerators alone.
void record_job(const RunPlan& plan, Channel& supervisor, std::optional<int> crash_signal);

}  // namespace fw
