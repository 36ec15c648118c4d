#pragma once

#include <optional>
#include <string>

#include "analysis/failure/end_evidence.h"

// Failures that come to a job from the machine or the scheduler.
namespace fw {

std::optional<JobFailure> failure_of_hardware(const EndEvidence& end);
JobFailure hardware_failure(const std::string& reason);
std::optional<JobFailure> failure_by_scheduler(const EndEvidence& end);
std::optional<JobFailure> failure_by_oom_kill(const EndEvidence& end);

}  // namespace fw
