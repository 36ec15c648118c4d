#pragma once

#include <span>

#include "query/report/report.h"
#include "store/store.h"

namespace fw {

// A summary that is missing or was made by other rules is worked out again, and handed to the store to keep.
// Gives the reasons for those that could not be.
std::vector<std::string> add_summaries(Store& store, std::span<Job> jobs, const Rules& rules);

// A page of jobs, each with its summary.
Result<JobPage> list_jobs(Store& store, const JobFilter& filter, const Page& page, const Rules& rules);

JobSummary summary_of(const Report& report, const Rules& rules);

Result<void> refresh_summary(Store& store, Job& job, const Rules& rules);

}  // namespace fw
