#pragma once

#include <optional>

#include "analysis/assessment.h"
#include "render/sheet/sheet.h"

namespace fw {

// Empty for a job that did not fail.
std::optional<Sheet> failure_record(const JobAssessment& job);

}  // namespace fw
