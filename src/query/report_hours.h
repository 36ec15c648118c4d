#pragma once

#include "query/report.h"

namespace fw {

// From its `usage` and `tariff`.
Hours recorded_hours(const Report& report);

// For a job that only accounting knows: its `hours`, which are the last attempt's, and its total GPU-hours.
void add_accounted_hours(Report& report, const Rules& rules);

}  // namespace fw
