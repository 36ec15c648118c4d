#include "query/alert_watch.h"

#include <algorithm>

namespace fw {

AlertWatch::Watched& AlertWatch::watch(const Job& job) {
  Watched& watched = jobs_[{job.id, job.user}];
  if (watched.alerts) return watched;
  watched.alerts = std::make_unique<JobAlerts>(job, settings_, rules_);
  std::erase_if(earlier_, [&](const Alert& alert) {
    const bool is_its = alert.job == job.id && alert.user == job.user;
    if (is_its) watched.alerts->book.resume(alert);
    return is_its;
  });
  return watched;
}

void AlertWatch::advance(Store& store, const Job& job, Millis now, std::vector<std::string>& problems) {
  Watched& watched = watch(job);
  watched.listed = now;
  if (const std::string version = store.version(job) + std::string(job_state_name(job.state));
      version != watched.version) {
    // Nodes' samples reach the store at different times.
    const Millis until =
        job.has_ended() ? job.ending.time : std::min(job.ending.time, now - settings_.step / 2);
    const auto advanced =
        watched.alerts->advance(store, job, {std::max(job.start, now - settings_.baseline - kLately), until});
    if (!advanced) problems.push_back(advanced.error().message);
    if (advanced && until == job.ending.time) watched.version = version;
  }
  if (job.has_ended()) watched.alerts->book.close(job.ending.time);
}

Result<std::vector<Alert>> AlertWatch::look(Store& store, Millis now, std::vector<std::string>& problems) {
  // A job that has been silent this long is taken to be over.
  constexpr Millis kGivenUp = kDay;
  if (began_ == 0) began_ = now;
  std::vector<Alert> alerts;
  for (Page page{kAllJobs};;) {
    const auto found = store.jobs({.range = {now - kGivenUp, kForever}}, page);
    if (!found) return found.error();
    problems.insert(problems.end(), found->problems.begin(), found->problems.end());
    for (const Job& job : found->jobs) {
      const bool had_alerts = std::any_of(earlier_.begin(), earlier_.end(),
                                          [&](const Alert& alert) { return alert.job == job.id; });
      if (job.from_log || job.recordings == 0 ||
          (job.has_ended() && job.ending.time < now - kLately && !had_alerts))
        continue;
      advance(store, job, now, problems);
    }
    if (found->next.empty()) break;
    page.after = found->next;
  }
  // A job that is missing from a list with problems may only have been unreadable for a moment.
  const auto is_gone = [&](Millis listed) { return problems.empty() ? listed < now : listed < now - kHour; };
  for (auto& [name, watched] : jobs_) {
    if (is_gone(watched.listed)) watched.alerts->book.close(now);
    for (Alert& alert : watched.alerts->book.alerts()) alerts.push_back(std::move(alert));
    watched.alerts->book.forget_ended_before(now - kLately);
  }
  std::erase_if(jobs_, [&](const auto& entry) { return is_gone(entry.second.listed); });
  if (!is_gone(began_ - 1)) return alerts;
  for (Alert& alert : std::exchange(earlier_, {})) {
    if (!alert.end) alert.end = now;
    alerts.push_back(std::move(alert));
  }
  return alerts;
}

}  // namespace fw
