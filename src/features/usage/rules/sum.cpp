#include "features/usage/rules/sum.h"

#include <utility>

#include "analysis/series/statistics.h"

namespace fw {

void TallySum::add(const GpuAllocation& allocation, const Hours& hours, double share, std::size_t job) {
  if (job != job_) close_job();
  job_ = job;
  tally_.add(hours, share);
  in_job_.held += hours.held + hours.unknown_share;
  in_job_.measured += hours.measured;
  in_job_.active += hours.active;
  // A job's kinds of device each tell of the same end.
  if (hours.has_gpus() && allocation.interruption != InterruptedBy::kNone &&
      std::exchange(interrupted_at_, allocation.time.end) != allocation.time.end)
    ++tally_.interruptions[static_cast<std::size_t>(allocation.interruption)];
  if (allocation.productive_share) {
    tally_.with_steps += hours.held * share;
    tally_.in_steps += hours.held * share * *allocation.productive_share;
  }
  for (std::size_t i = 0; i < kPatternCount && allocation.patterns.any(); ++i) {
    if (allocation.patterns[i]) seconds_[i] += seconds_wasted(kWastePatterns[i], hours) * share;
  }
}

Tally TallySum::finish() {
  close_job();
  tally_.median_activity = median(std::move(activities_));
  double most = 0;
  for (std::size_t i = 0; i < kPatternCount; ++i) {
    if (kWastePatterns[i].is_habit() || seconds_[i] <= most) continue;
    most = seconds_[i];
    tally_.pattern = &kWastePatterns[i];
  }
  return std::move(tally_);
}

void TallySum::close_job() {
  if (job_ == 0) return;
  ++tally_.jobs;
  tally_.gpu_jobs += in_job_.held > 0;
  if (in_job_.measured > 0) activities_.push_back(in_job_.active / in_job_.measured);
  in_job_ = {};
  interrupted_at_ = 0;
}

}  // namespace fw
