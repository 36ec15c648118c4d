#pragma once

#include "analysis/verdict/verdict.h"

namespace fw {

// For files that tell of the program, and have no readings of GPUs or hosts. Empty for others.
std::optional<Verdict> judge_workload(const JobAssessment& job, const Thresholds& limits);

}  // namespace fw
