#pragma once

#include <string>
#include <vector>

#include "query/report/report.h"
#include "render/sheet/terminal.h"

namespace fw {

// Why the job died. Empty if it did not.
std::string failure_section(const Report& report, const Terminal& terminal);

// Then its headline is not printed again.
bool verdict_is_failure(const Report& report);

// Without those that only say it again.
std::vector<Finding> findings_beside_failure(const Report& report);

}  // namespace fw
