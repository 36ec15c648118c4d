#pragma once

#include <vector>

#include "analysis/assessment.h"

namespace fw {

// The times in which a fault of the hardware kept a job from working: from each fault until one of its GPUs
// worked again. In order, and without overlap.
std::vector<TimeRange> find_outages(const JobAssessment& job);

// Whether the hardware failed between the lost steps and their resumption.
bool was_lost_to_hardware(const JobAssessment& job, const LostSteps& lost);

}  // namespace fw
