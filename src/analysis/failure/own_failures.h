#pragma once

#include "analysis/failure/end_evidence.h"

// Failures that come from within the job.
namespace fw {

JobFailure failure_of_error(const EndEvidence& end, const ProgramError& error);
// Where no error was seen.
JobFailure failure_of_status(const EndEvidence& end);

}  // namespace fw
