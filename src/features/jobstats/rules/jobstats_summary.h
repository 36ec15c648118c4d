#pragma once

#include <string>

#include "analysis/assessment.h"
#include "analysis/rules/site.h"
#include "core/job/accounting.h"
#include "core/job/jobstats.h"

namespace fw {

// Where a site's column stands in a summary, and the factor from our unit to the one that it has there.
struct JobstatsKey {
  std::string name;
  double scale = 1;
};
JobstatsKey jobstats_key(const SiteColumn& column);

JobstatsSummary summarise_for_jobstats(const JobAssessment& job, const std::vector<SiteColumn>& columns);
std::vector<SiteColumn> stored_columns(const Rules& rules);

// Stands in for Slurm's record, where there is no accounting.
AccountedRun run_of(const JobAssessment& attempt);

}  // namespace fw
