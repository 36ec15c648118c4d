#include "query/report/assess_code.h"

#include "analysis/code/code_history.h"
#include "core/code/stack_notes.h"
#include "core/job/document.h"

namespace fw {

Result<void> assess_code(Store& store, const std::vector<Document>& documents, const Thresholds& limits,
                         JobAssessment& job) {
  CodeHistory history(job);
  const bool is_from_start = !job.was_attached && job.lived.start <= job.job.start;
  const auto take = [&](const StackProfile& profile) { history.take(profile, is_from_start); };
  if (auto read = store.stacks(job.job, job.lived, take); !read) return read;
  history.take_phase_series();
  CodeAssessment code = history.finish(limits);
  const auto reasons = read_all<StacksUnavailable>(documents);
  if (code.samples == 0) {
    code.unavailable = code.coverage > 0 ? "This store keeps the phases, and no stacks."
                       : reasons.empty() ? ""
                                         : reasons.back().reason;
    if (code.unavailable.empty()) return {};
  }
  job.code = std::make_shared<const CodeAssessment>(std::move(code));
  add_figures_from_stacks(job);
  return {};
}

}  // namespace fw
