#pragma once

#include <string>

#include "query/report/report.h"
#include "render/sheet/terminal.h"

namespace fw {

// With many GPUs or workers, only some rows are shown unless `all_rows`.
std::string report_text(const Report& report, const Terminal& terminal, bool all_rows);

// The few lines printed when a run ends. `more` is the command that shows the rest.
std::string brief_report_text(const Report& report, const Terminal& terminal, const std::string& more);

// Parts that other answers show too.
std::string named_run(const Report& report, const Terminal& terminal);
std::string report_title(const Report& report, const Terminal& terminal);
std::string findings_section(const std::vector<Finding>& findings, const Terminal& terminal);
Colour colour_of_verdict(const Verdict& verdict);
Colour colour_of_verdict(std::string_view state);

}  // namespace fw
