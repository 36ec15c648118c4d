#include "features/alerts/rules/stall_alerts.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/code/rank_words.h"
#include "analysis/conditions/condition_table.h"

namespace fw {
namespace {

constexpr std::string_view kStallAlert = AlertId("hang").name();

}  // namespace

bool StallAlerts::is_on() const { return settings_.is_on(kStallAlert); }

bool StallAlerts::is_firing() const {
  const AlertTracker::Latch& latch = tracker_.latch(kStallAlert, {});
  return latch.is_firing && latch.alert.reference;
}

void StallAlerts::judge(const StallDetector& stacks, const Job& job, Millis until) {
  if (!is_on() || !stacks.last_seen()) return;
  AlertTracker::Latch& latch = tracker_.latch(kStallAlert, {});
  const auto resolve = [&](Millis time) {
    const Millis length = time - static_cast<Millis>(*latch.alert.reference);
    told_until_ = time;
    tracker_.resolve(
        latch, time,
        fmt::format("Progress resumed after about {}.", format_duration(length / kSecond * kSecond)));
    latch.alert.advice = AlertId("hang")->alert.advice;
  };
  for (StalledRanks& stall : stacks.stalls(job, until, limits_)) {
    const TimeRange time = stall.time;
    // The second may be from before a restart.
    if (time.start < told_until_ || static_cast<double>(time.end) < latch.alert.reference.value_or(0) ||
        time.length() < patience())
      continue;
    if (!is_firing()) {
      if (stall.is_over || job.has_ended()) stall.time.end = time.start + patience();
      tracker_.fire(latch, stall.time.end, describe_stall(stall));
      latch.alert.advice = advice_for_stall(stall);
      latch.alert.reference = static_cast<double>(time.start);
      latch.if_job_ends = "The job has ended.";
    }
    if (!stall.is_over) return;
    resolve(time.end);
  }
  // Its stall is no longer known, as after a restart.
  if (is_firing() && *stacks.last_seen() > latch.alert.start && stacks.time_standing_still() == 0)
    resolve(*stacks.last_seen());
}

bool was_stall_told(const AlertTracker& tracker, TimeRange range) {
  return std::ranges::any_of(tracker.alerts(), [&](const Alert& alert) {
    return alert.rule == kStallAlert && alert.reference &&
           (!alert.end || range.meets({static_cast<Millis>(*alert.reference), *alert.end}));
  });
}

}  // namespace fw
