#pragma once

#include <vector>

#include "analysis/assessment.h"
#include "store/store.h"

namespace fw {

// Fills in `job.code`, and what follows from it. The job's series must have been assessed.
Result<void> assess_code(Store& store, const std::vector<Document>& documents, const Thresholds& limits,
                         JobAssessment& job);

}  // namespace fw
