#include "server/job_index.h"

#include <algorithm>
#include <utility>

#include "core/limits/cluster.h"
#include "os/process/clock.h"
#include "query/jobs/find_job.h"
#include "query/jobs/job_list.h"
#include "server/visible_jobs.h"

namespace fw {
namespace {

// The store gives one unrecorded job more than the limit where it has more, and an engine a next page.
std::vector<std::string> cut_at_limits(JobPage& page) {
  std::vector<std::string> notes;
  const auto note_limit = [&](const Limit& limit) {
    notes.push_back(
        fmt::format("Older jobs are left out, past the limit {} ({}).", limit.name, limit.describe()));
  };
  std::size_t unrecorded = 0;
  if (std::erase_if(page.jobs, [&](const Job& job) {
        return job.recordings == 0 && ++unrecorded > limit::kUnrecordedJobs.most;
      }) > 0)
    note_limit(limit::kUnrecordedJobs);
  if (!page.next.empty()) note_limit(limit::kEngineJobs);
  return notes;
}

}  // namespace

Result<JobIndex::Visible> JobIndex::visible_to(const Viewer& viewer) {
  std::unique_lock lock(mutex_);
  if (const Millis started = time_since_boot(); !jobs_ || started >= fresh_until_) {
    const std::unique_ptr<Store> store = open_store_();
    auto page = list_jobs(*store, {}, {.limit = kAllJobs}, rules_);
    if (!page) return page.error();
    notes_ = cut_at_limits(*page);
    jobs_ = std::make_shared<const std::vector<Job>>(std::move(page->jobs));
    OtherAccounts others;
    for (const Job& job : *jobs_) {
      if (job.summary && job.summary->account != job.account) others.emplace(&job, job.summary->account);
      // Asking is slow, and a job that has ended has its account from the ledger.
      if (job.latest_launch <= job.start && (!job.account.empty() || job.has_ended())) continue;
      for (const std::string& account : other_accounts(*store, job)) others.emplace(&job, account);
    }
    other_accounts_ = std::make_shared<const OtherAccounts>(std::move(others));
    fresh_until_ = started + 5 * (time_since_boot() - started);
  }
  Visible visible{jobs_, {}, notes_};
  const std::shared_ptr<const OtherAccounts> others = other_accounts_;
  lock.unlock();
  for (const Job& job : *visible.all) {
    const auto [first, end] = others->equal_range(&job);
    if (viewer.may_see(job, job.account) ||
        std::any_of(first, end, [&](const auto& other) { return viewer.may_see(job, other.second); }))
      visible.jobs.push_back(&job);
  }
  return visible;
}

Result<std::optional<Job>> find_visible_job(std::shared_ptr<Store> store, const Viewer& viewer,
                                            const std::string& reference, const std::string& user) {
  VisibleJobs visible(std::move(store), viewer, user);
  return find_job(visible, reference);
}

}  // namespace fw
