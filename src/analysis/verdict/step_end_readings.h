#pragma once

#include <optional>

#include "analysis/verdict/verdict.h"

namespace fw {

// A table that reads the GPU once in each step never sees it between steps. If such a log reads `busy` while
// its own durations show a long wait, the GPU was starved.
std::optional<Verdict> explain_unseen_waits(const JobAssessment& job, GpuState state,
                                            const Thresholds& limits);

}  // namespace fw
