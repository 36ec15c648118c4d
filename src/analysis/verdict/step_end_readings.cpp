#include "analysis/verdict/step_end_readings.h"

#include <fmt/core.h>

#include "analysis/gpu/kernel_load.h"
#include "analysis/verdict/gpu_explanations.h"
#include "analysis/verdict/lost_time_explanations.h"

namespace fw {

std::optional<Verdict> explain_unseen_waits(const JobAssessment& job, GpuState state,
                                            const Thresholds& limits) {
  const auto& training = job.workload.training;
  if (state != GpuState::kBusy || !job.job.from_log || !training ||
      training->producer != "a table of steps" || kernel_load(activity_in(job, state), limits).at_power_limit)
    return std::nullopt;
  if (training->between_steps >= 2 * limits.data_wait)
    return explain_time_between_steps(*training->between_steps);
  if (!(training->data_wait >= 2 * limits.data_wait)) return std::nullopt;
  return Verdict{.state = std::string(state_name(GpuState::kStarved)),
                 .headline = fmt::format("Starved: steps waited for data {} of the time.",
                                         percent(*training->data_wait)),
                 .cause = VerdictCause::kDataLoading};
}

}  // namespace fw
