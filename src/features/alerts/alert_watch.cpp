#include "features/alerts/alert_watch.h"

#include <algorithm>

#include "core/hardware/gpu_info.h"
#include "core/hardware/node_info.h"
#include "core/job/document.h"
#include "features/alerts/rules/outage_alerts.h"

namespace fw {
namespace {

constexpr const char* kRetired = "Nothing has come from the node for a day, so it is taken to be retired.";

// A scraped job seems to run for some scrapes after its end, and by then another may have its GPU.
void end_holds_at_successors(std::vector<HeldByJob>& holds) {
  for (HeldByJob& hold : holds) {
    if (hold.time.end != kForever || !is_gpu(hold.labels)) continue;
    for (const HeldByJob& next : holds) {
      if (next.labels == hold.labels && !next.is_guessed && next.time.start > hold.last_seen)
        hold.time.end = std::min(hold.time.end, next.time.start - 1);
    }
  }
}

}  // namespace

AlertWatch::Watched& AlertWatch::watch(const Job& job) {
  Watched& watched = jobs_[{job.id, job.user}];
  if (watched.alerts) return watched;
  watched.alerts = std::make_unique<JobAlerts>(job, settings_, rules_);
  std::erase_if(earlier_, [&](const Alert& alert) {
    const bool is_its = alert.job == job.id && alert.user == job.user;
    if (is_its) watched.alerts->tracker.resume(alert);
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
    const Millis from = std::max(job.start, now - settings_.baseline - kLately);
    const auto stacks = watched.alerts->advance_stacks(store, job, {from, job.ending.time});
    if (!stacks) problems.push_back(stacks.error().message);
    const auto advanced = watched.alerts->advance(store, job, {from, until});
    if (!advanced) problems.push_back(advanced.error().message);
    if (advanced && until == job.ending.time) watched.version = version;
    if (const auto events = store.events(job)) watched.stalls = stalls_among(*events);
    if (auto documents = store.documents(job)) watched.places = std::move(*documents);
    std::erase_if(watched.places, [](const Document& document) {
      return !is_a<GpuInfo>(document) && !is_a<HostInfo>(document);
    });
  }
  watched.last_seen = job.ending.time;
  watched.is_running = job.state == JobState::kRunning;
  if (job.has_ended()) watched.alerts->tracker.close(job.ending.time);
}

Result<void> AlertWatch::look_at_jobs(Store& store, Millis now, std::vector<std::string>& problems) {
  // A job that has been silent this long is taken to be over.
  constexpr Millis kGivenUp = kDay;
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
    if (found->next.empty()) return {};
    page.after = found->next;
  }
}

// Where an agent runs, they are the node's.
void AlertWatch::judge_stalls(Watched& job) const {
  std::erase_if(job.stalls, [&](const Outage& stall) {
    return nodes_.contains(label_value(stall.labels, label::kNode));
  });
  if (!job.is_running) job.stalls.clear();
  judge_outages(job.stalls, job.last_seen, settings_, job.alerts->tracker);
  resolve_other_outages(job.stalls, job.last_seen, job.alerts->tracker);
}

std::map<std::string, std::vector<HeldByJob>> AlertWatch::allocations_by_node() const {
  std::map<std::string, std::vector<HeldByJob>> allocations;
  for (const auto& [name, job] : jobs_) {
    const auto take = [alerts = job.alerts.get()](const Event& event) { alerts->take(event); };
    const std::set<Labels> guessed = guessed_gpus(job.places);
    for (const Document& place : job.places) {
      // The node's recording may be ahead of the job's, and one node of a job behind the others.
      const bool goes_on = job.is_running && place.valid.end >= job.last_seen - settings_.patience();
      allocations[label_value(place.labels, label::kNode)].push_back(
          {place.labels,
           {place.valid.start, goes_on ? kForever : place.valid.end},
           take,
           guessed.contains(place.labels),
           place.valid.end});
    }
  }
  for (auto& [node, holds] : allocations) end_holds_at_successors(holds);
  return allocations;
}

AlertWatch::WatchedNode& AlertWatch::watch_node(const std::string& name) {
  WatchedNode& watched = nodes_[name];
  if (watched.alerts) return watched;
  watched.alerts = std::make_unique<NodeAlerts>(settings_, rules_);
  std::erase_if(earlier_, [&](const Alert& alert) {
    const bool is_its = alert.job.empty() && label_value(alert.labels, label::kNode) == name;
    if (is_its) watched.alerts->tracker.resume(alert);
    return is_its;
  });
  return watched;
}

std::optional<bool> AlertWatch::is_in_service(const std::string& node, Millis now) {
  if (now >= next_listing_) {
    next_listing_ = now + settings_.step;
    auto listed = list_in_service_();
    in_service_ = listed ? std::optional(std::move(*listed)) : std::nullopt;
  }
  return in_service_ ? std::optional(in_service_->contains(node)) : std::nullopt;
}

Result<void> AlertWatch::look_at_nodes(NodeStore& nodes, Millis now, std::vector<std::string>& problems) {
  // No further back than the jobs that have held its GPUs are known.
  const TimeRange range{now - kLately, now - settings_.step / 2};
  auto allocations = allocations_by_node();
  const auto judge = [&](const RecordedNode& node) {
    WatchedNode& watched = watch_node(node.name);
    watched.listed = now;
    if (const auto judged = watched.alerts->judge_unheld(node, allocations[node.name], range); !judged)
      problems.push_back(judged.error().message);
    watched.alerts->judge_agent(node, readable_since_, now,
                                [&](const std::string& name) { return is_in_service(name, now); });
  };
  return nodes.visit_nodes(range.start, judge, problems);
}

Millis AlertWatch::pause() const {
  const bool is_urgent = std::any_of(jobs_.begin(), jobs_.end(), [](const auto& job) {
    return job.second.is_running && job.second.alerts->may_stall_soon();
  });
  return settings_.step / (is_urgent ? 6 : 2);
}

std::vector<std::string> AlertWatch::nodes() const {
  std::vector<std::string> names;
  names.reserve(nodes_.size());
  for (const auto& [name, node] : nodes_) names.push_back(name);
  return names;
}

Result<std::vector<Alert>> AlertWatch::look(Store& store, NodeStore* nodes, Millis now,
                                            std::vector<std::string>& problems) {
  if (began_ == 0) began_ = now;
  auto looked = look_at_jobs(store, now, problems);
  if (looked && nodes) looked = look_at_nodes(*nodes, now, problems);
  if (!looked) return looked.error();
  std::vector<Alert> alerts;
  // A job that is missing from a list with problems may only have been unreadable for a moment.
  const auto is_gone = [&](Millis listed) { return problems.empty() ? listed < now : listed < now - kHour; };
  for (auto& [name, watched] : jobs_) {
    judge_stalls(watched);
    if (is_gone(watched.listed)) watched.alerts->tracker.close(now);
    for (Alert& alert : watched.alerts->tracker.alerts()) alerts.push_back(std::move(alert));
    watched.alerts->tracker.forget_ended_before(now - kLately);
  }
  for (auto& [name, watched] : nodes_) {
    for (Alert& alert : watched.alerts->tracker.alerts())
      (is_gone(watched.listed) ? earlier_ : alerts).push_back(std::move(alert));
    watched.alerts->tracker.forget_ended_before(now - kLately);
  }
  std::erase_if(nodes_, [&](const auto& entry) { return is_gone(entry.second.listed); });
  std::erase_if(jobs_, [&](const auto& entry) { return is_gone(entry.second.listed); });
  if (!is_gone(began_ - 1)) return alerts;
  for (Alert& alert : std::exchange(earlier_, {})) {
    if (!alert.end && alert.job.empty()) alert.why_ended = kRetired;
    if (!alert.end) alert.end = now;
    alerts.push_back(std::move(alert));
  }
  return alerts;
}

}  // namespace fw
