#pragma once

#include <string>
#include <vector>

#include "analysis/findings/findings.h"
#include "analysis/verdict/verdict.h"
#include "core/job/job.h"
#include "render/sheet/sheet.h"

namespace fw {

// The parts that the answers about a job share.

Sheet jobs_sheet(const std::vector<Job>& jobs);
Sheet job_record(const Job& job);
// With its verdict.
Sheet judged_job_record(std::string key, const Job& job, const Verdict& verdict);
// To the minute, for a table.
Verbatim start_cell(const Job& job);

Sheet findings_sheet(std::string key, const std::vector<Finding>& findings);
Sheet job_events_sheet(const std::vector<Event>& events);

}  // namespace fw
