#pragma once

#include <string>

#include "query/report.h"
#include "render/terminal.h"

namespace fw {

// The job-wide figures, as bars where they are shares of something.
std::string report_meters(const Report& report, const Terminal& terminal);

}  // namespace fw
