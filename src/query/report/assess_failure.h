#pragma once

#include <optional>
#include <vector>

#include "analysis/assessment.h"
#include "store/store.h"

namespace fw {

// It reads from the store again only for a job that ran out of GPU memory.
std::optional<JobFailure> assess_failure(Store& store, const JobAssessment& job,
                                         const std::vector<Document>& documents);

}  // namespace fw
