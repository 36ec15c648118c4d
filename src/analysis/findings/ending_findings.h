#pragma once

#include "analysis/findings/findings.h"

namespace fw {

// Whether the finding says no more than the failure does.
bool is_told_by(const JobFailure& failure, const Finding& finding);

}  // namespace fw
