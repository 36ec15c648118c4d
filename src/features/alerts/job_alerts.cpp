#include "features/alerts/job_alerts.h"

#include "core/hardware/gpu_info.h"
#include "core/job/document.h"
#include "features/alerts/live_stalls.h"
#include "features/alerts/rules/assessed_alerts.h"
#include "features/alerts/rules/outage_alerts.h"
#include "features/alerts/rules/step_values.h"
#include "query/report/assess_job.h"
#include "query/series/checked_series.h"

namespace fw {

std::set<Labels> guessed_gpus(const std::vector<Document>& documents) {
  std::set<Labels> guessed;
  for (const GpuInfo& gpu : read_all<GpuInfo>(documents)) {
    guessed.erase(gpu.labels);
    if (gpu.is_guessed()) guessed.insert(gpu.labels);
  }
  return guessed;
}

Result<void> JobAlerts::assess(Store& store, const Job& job, TimeRange range) {
  constexpr Millis kManyWindows = 100, kFewWindows = 3;
  range.start = std::max(range.start, assessed_until_.value_or(range.start));
  const Millis usual = 5 * settings_.step,
               step = step_end(std::max(usual, range.length() / kManyWindows), usual);
  if (range.length() < step || job.id.empty()) return {};
  const auto documents = store.documents(job);
  if (!documents) return documents.error();
  const auto look_at = [&](TimeRange part) {
    return assess_job(store, job, *documents, {part, part, part}, rules_);
  };
  const Millis window = step + std::max(2 * usual, static_cast<Millis>(2 * rules_.hung_seconds * kSecond));
  if (range.length() > kFewWindows * step + window) {
    const auto whole = look_at(range);
    if (!whole) return whole.error();
    if (!may_alert_within(*whole, settings_, rules_)) range.start = range.end - step;
  }
  for (Millis end = range.start + step; end <= range.end; end += step) {
    const auto assessed = look_at({std::max(job.start, end - window), end});
    if (!assessed) return assessed.error();
    judge_assessment(*assessed, step, settings_, rules_, tracker);
    assessed_until_ = end;
  }
  return {};
}

Result<void> JobAlerts::advance(Store& store, const Job& job, TimeRange range) {
  tracker.describe(job);
  // A training log tells of its steps a while after they began.
  const TimeRange fresh{read_until_
                            ? std::max(range.start, *read_until_ - settings_.reach() + 5 * settings_.step)
                            : range.start,
                        range.end};
  const auto events = store.events(job);
  if (!events) return events.error();
  for (const Event& event : *events) {
    if (event.time >= fresh.start - (read_until_ ? kHour / 2 : 0) &&
        (event.time <= range.end || range.end >= job.ending.time - kHour))
      series_.take(event);
  }
  const std::set<Labels> guessed = guessed_gpus(store.documents(job).value_or({}));
  const auto read = read_checked_series(
      store, job,
      {SeriesAlerts::keys(settings_), {fresh.start - settings_.reach(), range.end}, settings_.step},
      [&](const Subject& subject) {
        if (!guessed.contains(subject.labels)) series_.take(job, subject, fresh);
      });
  series_.finish();
  if (!read) return read.error();
  read_until_ = range.end;
  return guessed.empty() ? assess(store, job, range) : Result<void>();
}

Result<void> JobAlerts::advance_stacks(Store& store, const Job& job, TimeRange range) {
  if (!stalls.is_on()) return {};
  tracker.describe(job);
  auto read = read_new_stacks(store, job, range, stacks_);
  if (read) stalls.judge(stacks_, job, range.end);
  return read;
}

bool JobAlerts::may_stall_soon() const {
  const Millis still = stacks_.time_standing_still();
  return !stalls.is_firing() && 3 * still >= stalls.patience() && still < 2 * stalls.patience();
}

Result<AlertReplay> replay_alerts(Store& store, const Job& job, TimeRange range,
                                  const AlertSettings& settings, const Rules& rules) {
  JobAlerts alerts(job, settings, rules);
  if (auto advanced = alerts.advance_stacks(store, job, range); !advanced) return advanced.error();
  if (auto advanced = alerts.advance(store, job, range); !advanced) return advanced.error();
  std::vector<Outage> stalls = stalls_among(store.events(job).value_or({}));
  std::erase_if(stalls, [&](const Outage& stall) {
    return !range.meets({stall.since, stall.until.value_or(job.ending.time)});
  });
  judge_outages(stalls, std::min(range.end, job.ending.time), settings, alerts.tracker);
  if (job.has_ended() && !job.from_log && range.end >= job.ending.time) alerts.tracker.close(job.ending.time);
  return AlertReplay{job, range.end, alerts.tracker.alerts()};
}

}  // namespace fw
