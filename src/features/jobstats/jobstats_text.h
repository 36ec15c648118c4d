#pragma once

#include <string>

#include "features/jobstats/rules/jobstats_report.h"
#include "render/sheet/terminal.h"

namespace fw {

// Jobstats' layout, to the byte, since scripts read it.
std::string jobstats_text(const JobstatsReport& report, const JobstatsRules& limits, bool colour);

}  // namespace fw
