#pragma once

#include "analysis/findings/findings.h"
#include "analysis/health/blame.h"
#include "analysis/verdict/cause.h"
#include "core/job/usage.h"

namespace fw {

JobUsage measure_usage(const JobAssessment& job, const std::vector<Finding>& findings,
                       const std::optional<Blame>& blame, const Thresholds& limits,
                       VerdictCause cause = VerdictCause::kUnknown);

}  // namespace fw
