#include "store/remote/store_with_server.h"

#include <algorithm>
#include <functional>
#include <set>
#include <vector>

#include "core/base/text.h"
#include "store/folder/folder_store.h"

namespace fw {
namespace {

// A recording that both have is read from the own store.
Recordings together(const Recordings& own, const Recordings& sites) {
  Recordings both{.names = own.names};
  std::set<std::string, std::less<>> own_names;
  for (const std::string& path : own.names) own_names.emplace(base_name(path));
  std::set<std::string> only_sites;
  for (const std::string& name : sites.names) {
    if (!own_names.contains(name)) both.names.push_back(*only_sites.insert(name).first);
  }
  std::ranges::sort(both.names, {}, [](const std::string& path) { return base_name(path); });
  both.load = [only_sites, load_own = own.load, load_sites = sites.load](const std::string& name) {
    return only_sites.contains(name) ? load_sites(name) : load_own(name);
  };
  return both;
}

}  // namespace

StoreWithServer::StoreWithServer(std::unique_ptr<Store> own, ServerClient server, std::string summary_stamp,
                                 Millis now, ServerClient::OnMessage on_message)
    : own_(std::move(own)),
      server_(std::move(server), now),
      summary_stamp_(std::move(summary_stamp)),
      now_(now),
      on_message_(std::move(on_message)) {}

Result<JobPage> StoreWithServer::ask_server(const JobFilter& filter, const Page& page) {
  if (outage_) return *outage_;
  auto found = server_.jobs(filter, page);
  if (found) return found;
  outage_ = found.error();
  if (!own_jobs_->empty()) on_message_("warning: what the site recorded is left out: " + outage_->message);
  return found;
}

void StoreWithServer::read_own_jobs(JobPage& found) {
  own_jobs_.emplace();
  auto own = own_->jobs({}, {.limit = kAllJobs});
  found.problems = own ? own->problems : std::vector{own.error().message};
  if (!own) return;
  std::map<std::string, TimeRange> scheduled;  // By user.
  for (const Job& job : own->jobs) {
    if (job.recordings > 0) own_jobs_->try_emplace({job.id, job.user}, OwnJob{job});
    if (job.recordings == 0 || job.scheduler.empty()) continue;
    TimeRange& span = scheduled.try_emplace(job.user, job.lifetime()).first->second;
    span = {std::min(span.start, job.start - kMinute), std::max(span.end, job.ending.time + kMinute)};
  }
  for (const auto& [user, span] : scheduled) {
    Page page{.limit = kAllJobs};
    do {
      const JobPage sites = ask_server({.user = user, .range = span}, page).value_or({});
      for (const Job& job : sites.jobs) {
        if (holds(job)) own_jobs_->at({job.id, job.user}).at_site = job;
      }
      page.after = sites.next;
    } while (!page.after.empty());
  }
}

// A kept summary of a job in both holds while the site's part stays as it is.
std::string StoreWithServer::stamp_of(const OwnJob& own) const {
  if (!own.at_site || own.at_site->recordings == 0) return summary_stamp_;
  return fmt::format("{} with {} until {}", summary_stamp_, own.at_site->recordings,
                     own.at_site->ending.time);
}

// The agent sees the job from start to end, and only a wrapper sees the command.
Job StoreWithServer::whole(const OwnJob& own) const {
  if (!own.at_site) return own.job;
  Job job = *own.at_site;
  if (!job.scheduler_ids.empty() && job.name == "job " + job.scheduler_ids.back()) job.name = own.job.name;
  // The scheduler's word outranks the command's status.
  if (job.has_ended() && job.ending.scheduler_state.empty() && own.job.has_ended()) {
    job.state = own.job.state;
    job.ending.exit_code = own.job.ending.exit_code;
    job.ending.signal = own.job.ending.signal;
  }
  job.command = own.job.command;
  job.kind = own.job.kind;
  job.simulated |= own.job.simulated;
  job.start = std::min(job.start, own.job.start);
  job.ending.time = std::max(job.ending.time, own.job.ending.time);
  job.recordings += own.job.recordings;
  job.ended_in_latest_launch += own.job.ended_in_latest_launch;
  job.tags.insert(own.job.tags.begin(), own.job.tags.end());
  job.other_names.insert(own.job.other_names.begin(), own.job.other_names.end());
  if (own.job.name != job.name) job.other_names.insert(own.job.name);
  add_losses(job.losses, own.job.losses);
  job.summary = own.job.summary && own.job.summary->rules == stamp_of(own) ? own.job.summary : std::nullopt;
  if (job.summary) job.summary->rules = summary_stamp_;
  return job;
}

Result<JobPage> StoreWithServer::jobs(const JobFilter& filter, const Page& page) {
  JobPage found;
  if (!own_jobs_) read_own_jobs(found);
  auto asked = ask_server(filter, page);
  if (!asked && own_jobs_->empty()) return asked;
  JobPage sites = asked ? std::move(*asked) : JobPage();
  found.problems.insert(found.problems.end(), sites.problems.begin(), sites.problems.end());
  for (Job& job : sites.jobs) {
    if (job.summary) job.summary->rules = summary_stamp_;
    if (!holds(job)) found.jobs.push_back(std::move(job));
  }
  for (const auto& [key, own] : *own_jobs_) {
    Job job = whole(own);
    const std::string cursor = cursor_of(job);
    // What is older than the server's page belongs on a later one.
    if (filter.matches(job) && (page.after.empty() || cursor < page.after) && cursor >= sites.next)
      found.jobs.push_back(std::move(job));
  }
  std::ranges::sort(found.jobs, std::greater(), cursor_of);
  found.next = found.jobs.size() > page.limit ? cursor_of(found.jobs[page.limit - 1]) : sites.next;
  found.jobs.resize(std::min(found.jobs.size(), page.limit));
  return found;
}

void StoreWithServer::keep_summary(const Job& job) {
  if (!holds(job) || !job.summary || job.state == JobState::kRunning) return;
  OwnJob& own = own_jobs_->at({job.id, job.user});
  own.job.summary = job.summary;
  own.job.summary->rules = stamp_of(own);
  own_->keep_summary(own.job);
}

Result<const JobFolder*> StoreWithServer::load(const Job& job) {
  if (!holds(job)) return server_.load(job);
  if (last_read_ && last_read_->job.id == job.id && last_read_->job.user == job.user) return &*last_read_;
  const OwnJob& own = own_jobs_->at({job.id, job.user});
  auto files = own_->recordings(own.job);
  if (files && own.at_site && own.at_site->recordings > 0) {
    const auto sites = server_.recordings(*own.at_site);
    files = sites ? Result(together(*files, *sites)) : sites;
  }
  auto folder = files ? JobFolder::read(job.id, std::move(*files), now_, {}) : files.error();
  if (!folder) return folder.error();
  if (!*folder) return fail("job {} has been removed", printable(job.id));
  return &last_read_.emplace(std::move(**folder));
}

}  // namespace fw
