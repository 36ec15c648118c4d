#pragma once

#include <string>

#include "analysis/assessment.h"
#include "analysis/gpu/exclusions.h"

namespace fw {

// The one command or column that would decide among the states that remain, given what `gpu` has.
std::string next_measurement(const JobAssessment& job, const GpuActivity& gpu, const Exclusions& exclusions);

// A command of the vendor's that logs utilization, and memory activity and power if it can.
std::string logging_command(const Vendor& maker);

}  // namespace fw
