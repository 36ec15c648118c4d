#include "analysis/verdict/follow_verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/conditions/condition_table.h"

namespace fw {

void follow_verdict(const Verdict& verdict, const std::optional<Training>& training,
                    std::vector<Finding>& findings, Sizing& sizing) {
  const auto advice_on = [&](VerdictCause cause) {
    const auto found = std::ranges::find(verdict.advice, cause, &Advice::cause);
    return found == verdict.advice.end() ? nullptr : &*found;
  };
  const bool has_cause = verdict.cause != VerdictCause::kUnknown && verdict.cause != VerdictCause::kNone;
  const bool waits_for_data = std::ranges::count(findings, FindingId("data_wait"), &Finding::id) > 0;
  // Once the cause is gone, the GPU will be busier.
  if (has_cause || waits_for_data || (training && training->between_steps)) sizing.smaller_gpu.reset();
  // The request is for a run like this one, and the user may well mend the loading another way.
  if (const Advice* advice = advice_on(VerdictCause::kDataLoading);
      advice && sizing.cores.advised && advice->cores > sizing.cores.advised)
    sizing.cores.reason +=
        fmt::format(" If you add the loader workers that are advised, ask for {:.0f}.", *advice->cores);
  for (Finding& finding : findings) {
    const Advice* advice = nullptr;
    if (finding.id == FindingId("data_wait")) {
      advice = advice_on(verdict.cause == VerdictCause::kStraggler && !advice_on(VerdictCause::kDataLoading)
                             ? VerdictCause::kStraggler
                             : VerdictCause::kDataLoading);
    } else if (finding.id == FindingId("low_utilization") || finding.id == FindingId("serial_program")) {
      advice = advice_on(has_cause ? verdict.cause : VerdictCause::kDataLoading);
    } else if (finding.id == FindingId("io_wait") && verdict.cause == VerdictCause::kCheckpointing) {
      advice = advice_on(verdict.cause);
    }
    if (advice) finding.advice = advice->text;
  }
}

bool repeats_verdict(const Finding& finding, const Verdict& verdict) {
  return std::ranges::count(verdict.advice, finding.advice, &Advice::text) > 0;
}

}  // namespace fw
