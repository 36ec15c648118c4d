#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/assessment.h"
#include "core/job/program_error.h"

namespace fw {

// All that was recorded of the end of a job's latest launch.
struct EndEvidence {
  EndEvidence(const JobAssessment& assessed, const std::vector<Document>& documents, PointSpan memory);

  // The last event of that kind, unless the job went on after it.
  const Event* notice(std::string_view kind) const;
  // Its status or its scheduler says that it did not finish.
  bool has_failed() const;
  bool ran_python() const;

  const JobAssessment& job;
  PointSpan gpu_memory;
  std::optional<ProgramError> error;  // Of all ranks' and nodes', the one that explains the rest.
  std::optional<RequestToEnd> request;
  std::set<std::string, std::less<>> outlived;
  bool were_errors_unseen = false;
};

}  // namespace fw
