#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "record/run/run_plan.h"

namespace fw {

// The recorder's line to whoever knows how the job fares.
struct JobLink {
  // Waits at most this long for the job's end. An error means that it will never be known.
  std::function<Result<std::optional<Ending>>(Millis)> wait;
  std::function<void(std::string_view)> print;
  // The job exists in the store, or cannot.
  std::function<void(const std::string& id)> ready;
  OpenMemory open_memory;  // Empty unless the other end is an ancestor of the job.
};

// Samples until the job ends, and returns whether the recording is whole. With `crash_signal` it takes over
// from a recorder that crashed, and leaves accelerators and the job's memory alone.
bool record_job(const RunPlan& plan, const JobLink& link, std::optional<int> crash_signal);

}  // namespace fw
