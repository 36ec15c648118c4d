#include <algorithm>

#include "analysis/findings/finding_rules.h"

namespace fw {
namespace {

Found loss_nan(const Evidence& facts) {
  const auto& training = facts.job.workload.training;
  if (!training || !training->nan_step) return {};
  const std::string& what = facts.job.workload.logged.nan_of;
  Finding finding{"loss_nan",
                  fmt::format("The {} turned NaN or infinite at step {:.0f}, and {}.",
                              what.empty() ? "loss" : what, *training->nan_step,
                              training->nan_lasts ? "still was at the last step" : "then recovered")};
  if (training->nan_lasts) return finding;
  return Finding{finding.id, finding.message, {}, Severity::kWarning, "Look for a bad batch or an overflow."};
}

Found data_wait(const Evidence& facts) {
  const auto& training = facts.job.workload.training;
  if (!training || !(training->data_wait >= facts.limits.data_wait)) return {};
  return Finding{"data_wait", fmt::format("Steps waited for data {} of their time, leaving out start-up.",
                                          percent(*training->data_wait))};
}

Found busy_unproductive(const Evidence& facts) {
  const auto& training = facts.job.workload.training;
  if (!training || !training->mfu || training->mfu->value >= facts.limits.low_mfu ||
      facts.job.job.kind != job_kind::kTraining)
    return {};
  WeightedMean busy;
  for (const GpuAssessment* gpu : facts.job.working_gpus()) {
    if (gpu->state() != GpuState::kHung) busy.add(gpu->while_working().kernel_share(), 1);
  }
  if (!(busy.value() >= facts.limits.busy_utilization) || facts.job.is_too_short()) return {};
  const bool is_estimate = training->mfu->source == "estimate";
  Finding finding{"busy_unproductive",
                  fmt::format("The {}s were busy {} of the time, but MFU was only {}{}.",
                              facts.job.vendor().noun, percent(*busy.value()), percent(training->mfu->value),
                              is_estimate ? " (an estimate)" : "")};
  if (is_estimate) finding.severity = Severity::kInfo;
  return finding;
}

Found mfu_contradicted(const Evidence& facts) {
  const auto& training = facts.job.workload.training;
  if (!training || !training->mfu || facts.job.is_too_short()) return {};
  const auto claimed =
      std::max(training->reported_mfu,
               training->mfu->source == "estimate" ? std::nullopt : std::optional(training->mfu->value));
  WeightedMean counted;
  for (const GpuAssessment* gpu : facts.job.working_gpus()) counted.add(gpu->mfu_estimate_at_work, 1);
  // The counters also see recomputation and padding, so they may well be higher, but not lower.
  if (!claimed || !counted.value() || *claimed - *counted.value() < facts.limits.mfu_disagreement) return {};
  return Finding{
      "mfu_contradicted",
      fmt::format(
          "The job's own figures give an MFU of {}, but the Tensor Cores' activity and clock allow about {}.",
          percent(*claimed), percent(*counted.value()))};
}

}  // namespace

FindingRules training_rules() { return {loss_nan, data_wait, busy_unproductive, mfu_contradicted}; }

}  // namespace fw
