#pragma once

#include "analysis/findings/findings.h"

namespace fw {

// Whether the finding says no more than the job's failure does.
bool is_told_by_failure(const JobAssessment& job, const Finding& finding);

}  // namespace fw
