#pragma once

#include <string>

#include "query/report.h"
#include "render/terminal.h"

namespace fw {

// With many GPUs or workers, only some rows are shown unless `all_rows`.
std::string report_text(const Report& report, const Terminal& terminal, bool all_rows);

// The few lines printed when a run ends. `more` is the command that shows the rest.
std::string brief_report_text(const Report& report, const Terminal& terminal, const std::string& more);

}  // namespace fw
