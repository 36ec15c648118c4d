#pragma once

#include <optional>
#include <vector>

#include "analysis/assessment.h"
#include "analysis/failure/failure.h"
#include "analysis/health/blame.h"

namespace fw {

// Empty for a job that runs, that ended with status 0, or of whose end nothing is known, and for a part of a
// job that stops short of its end. `gpu_memory` is the bytes in use on `fullest_gpu`; only a lack of GPU
// memory needs it.
std::optional<JobFailure> find_failure(const JobAssessment& job, const std::vector<Document>& documents,
                                       PointSpan gpu_memory = {});

// Of a job that only the scheduler's accounting knows.
std::optional<JobFailure> find_accounted_failure(const JobAssessment& job, const std::optional<Blame>& blame);

// Null if no GPU's memory was read.
const GpuAssessment* fullest_gpu(const JobAssessment& job);

// As JSON spells it.
std::string_view failure_kind_name(FailureKind kind);

}  // namespace fw
