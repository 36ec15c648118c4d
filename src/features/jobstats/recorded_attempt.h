#pragma once

#include "core/job/accounting.h"
#include "query/report/report.h"

namespace fw {

// The recorded job that `run` is an attempt of.
Result<std::optional<Job>> find_recording(Store& store, const AccountedRun& run);
// Jobstats sums up no others.
Result<Report> report_last_attempt(Store& store, const Job& job, const Rules& rules);

}  // namespace fw
