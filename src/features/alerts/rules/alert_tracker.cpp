#include "features/alerts/rules/alert_tracker.h"

#include <algorithm>
#include <utility>

#include "core/metrics/series.h"

namespace fw {

void AlertTracker::describe(const Job& job) {
  job_ = {.job = job.id,
          .job_name = job.name,
          .user = job.user,
          .account = job.account,
          .is_simulated = job.simulated};
}

Alert AlertTracker::draft(std::string_view rule, const Labels& labels) const {
  Alert alert = job_;
  alert.rule = rule;
  alert.labels = labels;
  if (const auto built_in = AlertId::find(rule)) {
    alert.severity = (*built_in)->severity;
    alert.advice = (*built_in)->alert.advice;
  }
  return alert;
}

void AlertTracker::resume(const Alert& alert) {
  if (alert.end) {
    ended_[alert.identity()].push_back(alert);
  } else {
    latches_[alert.identity()] = {.alert = alert, .judged = alert.start, .is_firing = true};
  }
}

AlertTracker::Latch& AlertTracker::latch(std::string_view rule, const Labels& labels) {
  Alert alert = draft(rule, labels);
  const std::string identity = alert.identity();
  return latches_.try_emplace(identity, Latch{std::move(alert)}).first->second;
}

void AlertTracker::fire(Latch& latch, Millis time, std::string message) {
  if (std::exchange(latch.is_firing, true)) return;
  latch.alert.start = time;
  latch.alert.job_name = job_.job_name;
  latch.alert.message = std::move(message);
}

void AlertTracker::resolve(Latch& latch, Millis time, std::string why) {
  Alert& ended = ended_[latch.alert.identity()].emplace_back(latch.alert);
  ended.end = std::max(time, latch.alert.start);
  if (!why.empty()) ended.why_ended = std::move(why);
  latch.is_firing = false;
  latch.alert.reference.reset();
}

void AlertTracker::judge(Latch& latch, Millis time, Millis step, std::optional<bool> holds, Millis duration,
                         const std::function<std::string()>& message) {
  if (time <= latch.judged) return;
  latch.judged = time;
  if (!holds) return;
  if (time - std::exchange(latch.last_known, time) > kGapIntervals * step) latch.held = latch.calm = 0;
  latch.held = *holds ? latch.held + step : 0;
  latch.calm = *holds ? 0 : latch.calm + step;
  // One good step between bad ones is no recovery.
  if (latch.is_firing && !*holds && latch.calm >= std::min(duration, 2 * step)) return resolve(latch, time);
  if (!latch.is_firing && *holds && latch.held >= duration) fire(latch, time, message());
}

Alert& AlertTracker::raise(std::string_view rule, const Labels& labels, Millis time,
                           const std::string& message) {
  Alert alert = draft(rule, labels);
  std::vector<Alert>& earlier = ended_[alert.identity()];
  const auto same = std::find_if(earlier.begin(), earlier.end(), [&](const Alert& one) {
    return time <= one.end && time + kHour >= one.start;
  });
  if (same != earlier.end()) {
    same->end = std::max(*same->end, time + kHour);
    same->last_event = *same->end - kHour;
    return *same;
  }
  alert.start = time;
  alert.end = time + kHour;
  alert.last_event = time;
  alert.message = message;
  return earlier.emplace_back(std::move(alert));
}

void AlertTracker::close(Millis time) {
  for (auto& [identity, latch] : latches_) {
    if (latch.is_firing) resolve(latch, time, latch.if_job_ends);
  }
}

std::vector<Alert> AlertTracker::alerts() const {
  std::vector<Alert> all;
  for (const auto& [identity, ended] : ended_) all.insert(all.end(), ended.begin(), ended.end());
  for (const auto& [identity, latch] : latches_) {
    if (latch.is_firing) all.push_back(latch.alert);
  }
  std::stable_sort(all.begin(), all.end(), [](const Alert& a, const Alert& b) { return a.start < b.start; });
  return all;
}

void AlertTracker::forget_ended_before(Millis time) {
  for (auto& [identity, ended] : ended_)
    std::erase_if(ended, [&](const Alert& alert) { return *alert.end < time; });
  std::erase_if(ended_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace fw
