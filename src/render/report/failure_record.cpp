#include "render/report/failure_record.h"

#include "analysis/failure/find_failure.h"
#include "render/code/code_report.h"

namespace fw {

std::optional<Sheet> failure_record(const JobAssessment& job) {
  if (!job.failure) return std::nullopt;
  const JobFailure& failure = *job.failure;
  return record_of("failure", {{"kind", std::string(failure_kind_name(failure.kind))},
                               {"message", failure.message},
                               {"rank", figure(failure.rank)},
                               {"node", failure.node},
                               {"site", site_cell(failure.site)},
                               {"time", Instant{failure.time}},
                               {"retry", boolean(failure.retry)},
                               {"headline", failure.headline},
                               {"evidence", failure.evidence},
                               {"advice", failure.advice}});
}

}  // namespace fw
