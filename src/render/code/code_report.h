#pragma once

#include <optional>
#include <string>

#include "query/report/report.h"
#include "render/sheet/sheet.h"

// What the stacks add to a report.
namespace fw {

// An object in JSON, or null.
Cell site_cell(const std::optional<CodeSite>& site);
// The verdict's cause, its place, and what its advice could gain.
Sheet cause_record(const Verdict& verdict);
Sheet code_record(const Report& report);

// "data 58% · steps 31% · start-up 5%". With GPUs and `in_gpu_hours`, each has its hours too.
std::string describe_phases(const Report& report, bool in_gpu_hours);
std::string phases_section(const Report& report, const Terminal& terminal, bool in_gpu_hours);

}  // namespace fw
