#include "analysis/health/blame.h"

#include <algorithm>

#include "analysis/conditions/condition_table.h"
#include "analysis/cost/outages.h"
#include "core/hardware/xid.h"
#include "core/job/event_text.h"

namespace fw {

std::optional<Blame> blame_for(JobState state, std::string_view scheduler_state) {
  if (is_one_of(scheduler_state, {"NODE_FAIL", "BOOT_FAIL"}))
    return Blame{"hardware", "Slurm lost one of its nodes."};
  if (is_one_of(scheduler_state, {"PREEMPTED", "REQUEUED", "DEADLINE", "REVOKED", "Evicted"}))
    return Blame{"scheduler", "The scheduler stopped it before it finished."};
  if (scheduler_state == "OUT_OF_MEMORY") return Blame{"user", "It ran out of memory."};
  if (state == JobState::kTimeout) return Blame{"user", "It reached its time limit."};
  if (state == JobState::kFailed) return Blame{"user", "The program ended with an error."};
  if (state == JobState::kKilled) return Blame{"unknown", "A signal ended it."};
  return std::nullopt;
}

std::optional<Blame> blame_for(const JobAssessment& job, const std::vector<Finding>& findings) {
  // PyTorch's watchdog takes up to half an hour to give up on a dead rank.
  constexpr Millis kShortlyBefore = kHour;
  auto blame = blame_for(job.job.state, job.job.ending.scheduler_state);
  const auto first_since = [&](Millis time, const auto& holds) {
    const auto found = std::find_if(job.events.begin(), job.events.end(),
                                    [&](const Event& event) { return event.time >= time && holds(event); });
    return found == job.events.end() ? nullptr : &*found;
  };
  const auto lately = [&](const auto& holds) {
    return first_since(job.job.ending.time - kShortlyBefore, holds);
  };
  const auto has_finding = [&](FindingId id) { return std::ranges::count(findings, id, &Finding::id) > 0; };
  const auto told = [&](const Event& event) {
    return fmt::format("{}{}.", event_text(event, job.vendor()),
                       is_gpu(event.labels) ? " (" + name_gpus(job, {event.labels}) + ")" : "");
  };
  // A job that never worked again after a fault may hang until its time limit.
  const std::vector<TimeRange> outages = find_outages(job, job.all_gpus());
  const Millis stopped = !outages.empty() && outages.back().end == kForever
                             ? outages.back().start
                             : time_of_fatal_fault(job).value_or(kForever) - kShortlyBefore;
  const Event* broken =
      first_since(std::min(stopped, job.job.ending.time - kShortlyBefore),
                  [](const Event& event) { return event.fault_class == FaultClass::kHardware; });
  // Whoever cancels a job after its GPU broke, or whose node died with its recorder, was interrupted too.
  const bool was_cut_short =
      blame || job.job.state == JobState::kCancelled || job.job.state == JobState::kUnfinished;
  if (broken && was_cut_short) return Blame{"hardware", told(*broken)};
  if (!blame || blame->party == "hardware" || blame->party == "scheduler" ||
      job.job.state == JobState::kTimeout)
    return blame;
  if (job.was_oom_killed()) return Blame{"user", "It ran out of memory."};
  if (has_finding("gpu_memory_errors"))
    return Blame{"hardware", job.vendor().phrase("A GPU had uncorrectable memory errors.")};
  if (const Event* own = lately([](const Event& event) { return event.fault_class == FaultClass::kUser; }))
    return Blame{"user", told(*own)};
  if (lately([](const Event& event) { return event.kind == event_kind::kEviction; }))
    return Blame{"scheduler", "The scheduler evicted one of its pods."};
  const FailureKind kind = job.failure ? job.failure->kind : FailureKind::kUnknown;
  if (kind == FailureKind::kInterrupted) return Blame{"user", "It was interrupted."};
  if (kind == FailureKind::kTimeLimit) return blame_for(JobState::kTimeout, "");
  if (kind == FailureKind::kPreempted) return blame_for(JobState::kKilled, "PREEMPTED");
  // A job can print anything, so its words alone charge nothing to the hardware.
  if (kind == FailureKind::kHardware)
    return Blame{"unknown", "Only its own output says that the hardware failed."};
  if (kind == FailureKind::kCollectiveTimeout || has_finding("collective_timeout") ||
      has_finding("suspected_hang"))
    return has_finding("fabric_errors") ? Blame{"hardware", "It hung, and the fabric had errors."}
                                        : Blame{"unknown", "It hung."};
  if (blame->party == "user" && !job.gpus.empty())
    blame->reason += job.vendor().phrase(" No fault of its GPUs was seen.");
  return blame;
}

}  // namespace fw
