#include "store/prometheus/prometheus_store.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "os/files/files.h"
#include "store/folder/folder_store.h"
#include "store/prometheus/names.h"
#include "store/prometheus/read/series_reader.h"

namespace fw {
namespace {

// Where two know a job, the first knows more.
const JobFinder* const kFinders[] = {&kWrittenJobs, &kScrapedJobs, &kSlurmJobs, &kPodJobs};

}  // namespace

void PrometheusStore::find_leads(const JobFilter& filter, TimeRange window,
                                 std::map<std::string, Pending>& pending) {
  for (const JobFinder* finder : kFinders) {
    // Only a recorder knows of tags and arrays.
    if (finder != &kWrittenJobs && !(filter.tags.empty() && filter.arrays.empty())) continue;
    std::map<std::string, JobCandidate> found;
    for (JobCandidate& candidate : finder->candidates(engine_, filter, window)) {
      if (candidate.id.empty() || !candidate.id.starts_with(filter.id_prefix)) continue;
      JobCandidate& known = found.try_emplace(candidate.id, candidate).first->second;
      known.latest_start = std::max(known.latest_start, candidate.latest_start);
    }
    for (const auto& [id, candidate] : found)
      pending.try_emplace(id, Pending{candidate, finder}).first->second.candidate.is_scraped |=
          candidate.is_scraped;
  }
}

std::vector<PrometheusStore::Loaded>& PrometheusStore::load(const Pending& pending) {
  std::vector<Loaded>& jobs = loaded_[pending.candidate.id];
  if (!jobs.empty()) return jobs;
  std::map<std::string, std::vector<Placement>> by_user;
  for (Placement& placement : pending.finder->placements(engine_, pending.candidate))
    by_user[placement.facts().user].push_back(std::move(placement));
  // An agent may never learn whose job it was.
  if (auto nameless = by_user.size() > 1 ? by_user.extract("") : decltype(by_user)::node_type())
    std::move(nameless.mapped().begin(), nameless.mapped().end(),
              std::back_inserter(by_user.begin()->second));
  for (auto& [user, placements] : by_user) {
    std::vector<RecordingOutline> outlines;
    for (const Placement& placement : placements) outlines.push_back(placement.outline);
    jobs.push_back({JobFolder::of_outlines(pending.candidate.id, std::move(outlines), engine_.now()),
                    std::move(placements)});
    amend(jobs.back().folder.job);
  }
  return jobs;
}

namespace {

void keep_newest(std::vector<Job>& jobs, const Job& job, std::size_t most) {
  jobs.insert(std::partition_point(jobs.begin(), jobs.end(),
                                   [&](const Job& other) { return cursor_of(other) > cursor_of(job); }),
              job);
  if (jobs.size() > most) jobs.pop_back();
}

}  // namespace

Result<JobPage> PrometheusStore::jobs(const JobFilter& filter, const Page& page) {
  constexpr Millis kFirstWindow = 2 * kHour, kWidestWindow = 7 * kDay;
  const auto cursor =
      page.after.empty() ? kForever : parse_integer(page.after.substr(0, page.after.find('-')));
  if (!cursor) return misuse("{} is no cursor of an earlier page", quoted_excerpt(page.after));
  if (filter.range.start > 0) engine_.reach_back_to(filter.range.start - kRecordsRepeatEvery);
  const Millis oldest = std::max(engine_.history().start, filter.range.start - kRecordsRepeatEvery);
  // Each job costs several requests.
  const std::size_t wanted = std::min<std::size_t>(page.limit, limit::kEngineJobs.most);

  // From the present backwards, until no job that is still unread can be on the page.
  JobPage result;
  const auto is_full_before = [&](Millis time) {
    return result.jobs.size() > wanted && result.jobs.back().created > time;
  };
  std::map<std::string, Pending> pending;
  TimeRange window{0, std::min(engine_.history().end, std::min(*cursor, kForever) + kRecordsRepeatEvery)};
  for (Millis length = kFirstWindow; window.end >= oldest && !is_full_before(window.end);
       length = std::min(kWidestWindow, length * 4)) {
    window.start = std::max(oldest, window.end - length);
    find_leads(filter, window, pending);
    std::vector<Pending*> due;
    for (auto& [id, one] : pending) {
      if (!one.is_done && (one.candidate.latest_start >= window.start || window.start == oldest))
        due.push_back(&one);
    }
    std::stable_sort(due.begin(), due.end(), [](const Pending* a, const Pending* b) {
      return a->candidate.latest_start > b->candidate.latest_start;
    });
    for (Pending* one : due) {
      if (is_full_before(one->candidate.latest_start)) break;
      one->is_done = true;
      for (const Loaded& loaded : load(*one)) {
        const Job& job = loaded.folder.job;
        if (!filter.matches(job) || (!page.after.empty() && cursor_of(job) >= page.after)) continue;
        keep_newest(result.jobs, with_summary(job), wanted + 1);
      }
    }
    if (auto outcome = engine_.take_outcome(); !outcome) {
      loaded_.clear();
      return outcome.error();
    }
    window.end = window.start - 1;
  }
  if (result.jobs.size() > wanted) {
    result.jobs.pop_back();
    if (!result.jobs.empty()) result.next = cursor_of(result.jobs.back());
  }
  const auto warnings = engine_.take_warnings();
  result.problems.assign(warnings.begin(), warnings.end());
  if (!result.next.empty() && wanted < page.limit && page.limit < kAllJobs)
    result.problems.push_back(fmt::format("this page ends at the limit {} ({})", limit::kEngineJobs.name,
                                          limit::kEngineJobs.describe()));
  quality_.notes.insert(warnings.begin(), warnings.end());
  was_warned_ |= !warnings.empty();
  return result;
}

Result<PrometheusStore::Loaded*> PrometheusStore::loaded(const Job& job) {
  if (!loaded_.contains(job.id)) {
    if (const auto found = jobs({.id_prefix = job.id}, {}); !found) return found.error();
  }
  for (Loaded& one : loaded_[job.id]) {
    if (one.folder.job.user == job.user) return &one;
  }
  return absent("{} no longer has job {}", engine_.options().url->authority(), printable(job.id));
}

Result<void> PrometheusStore::series(const Job& job, const SeriesSelector& selector,
                                     const SubjectVisitor& visit) {
  const auto found = loaded(job);
  return found ? read_series(engine_, (*found)->placements, selector, visit, quality_) : found.error();
}

Result<std::vector<Event>> PrometheusStore::events(const Job& job) {
  const auto found = loaded(job);
  return found ? Result((*found)->folder.events) : found.error();
}

Result<std::vector<Document>> PrometheusStore::documents(const Job& job) {
  const auto found = loaded(job);
  return found ? Result((*found)->folder.documents) : found.error();
}

ReadQuality PrometheusStore::take_quality() {
  auto warnings = engine_.take_warnings();
  was_warned_ |= !warnings.empty();
  quality_.notes.merge(warnings);
  return std::exchange(quality_, {});
}

std::string PrometheusStore::version(const Job& job) const {
  // Samples can arrive a while after a job's end is known.
  constexpr Millis kSettledAfter = 2 * kMinute;
  const bool is_settled = engine_.now() - std::max(job.ending.time, job.created) > kSettledAfter;
  return fmt::format("{} {} {} {}", job.ending.time, job.recordings, job_state_name(job.state),
                     is_settled ? 0 : engine_.now() / kSecond);
}

std::string PrometheusStore::summary_path(const Job& job) const {
  const EngineOptions& options = engine_.options();
  const std::string what = fmt::format("{} {} {}", options.identity(), job.id, job.user);
  return fmt::format("{}/{:016x}.json", options.cache_folder, stable_hash(what));
}

Job PrometheusStore::with_summary(Job job) const {
  const auto kept = decode<KeptJob>(
      engine_.options().cache_folder.empty() ? "" : read_file(summary_path(job)).value_or(""));
  if (kept && kept->files_stamp == version(job) && kept->job.id == job.id) job.summary = kept->job.summary;
  return job;
}

void PrometheusStore::keep_summary(const Job& job) {
  const std::string& folder = engine_.options().cache_folder;
  if (job.summary && job.has_ended() && !was_warned_ && !folder.empty() && make_directories(folder))
    static_cast<void>(
        replace_file(summary_path(job), encode(KeptJob{job, version(job)}), Durability::kCacheOnly));
}

}  // namespace fw
