#include "server/job_index.h"

#include <algorithm>
#include <set>

#include "core/job/allocation.h"
#include "core/job/document.h"
#include "core/limits/cluster.h"
#include "os/process/clock.h"
#include "query/jobs/find_job.h"
#include "query/jobs/job_list.h"

namespace fw {
namespace {

// Only for finding a job: all else is asked of the store itself.
class VisibleJobs : public Store {
 public:
  VisibleJobs(Store& store, const Viewer& viewer, const std::string& user)
      : store_(store), viewer_(viewer), user_(user) {}

  Result<JobPage> jobs(const JobFilter& asked, const Page& page) override {
    JobFilter filter = asked;
    const bool sees_only_own = !viewer_.sees_all && viewer_.accounts.empty();
    filter.user = user_.empty() && sees_only_own ? viewer_.user : user_;
    auto found = store_.jobs(filter, viewer_.accounts.empty() ? page : Page{.limit = kAllJobs});
    if (!found) return found;
    JobPage visible;
    for (Job& job : found->jobs) {
      if (visible.jobs.size() < page.limit &&
          (viewer_.may_see(job, job.account) || (!sees_only_own && leads_an_attempt_of(job))))
        visible.jobs.push_back(std::move(job));
    }
    return visible;
  }

  Result<void> series(const Job& job, const SeriesSelector& selector, const SubjectVisitor& visit) override {
    return store_.series(job, selector, visit);
  }
  Result<void> stacks(const Job& job, TimeRange range, const StackVisitor& visit) override {
    return store_.stacks(job, range, visit);
  }
  Result<std::vector<Event>> events(const Job& job) override { return store_.events(job); }
  Result<std::vector<Document>> documents(const Job& job) override { return store_.documents(job); }

 private:
  // A requeued job may have moved to another account, and each attempt is in its own account's totals.
  bool leads_an_attempt_of(const Job& job) {
    std::set<std::string> accounts = store_.charged_accounts(job);
    if (job.recordings > 0 && (job.account.empty() || job.latest_launch > job.start)) {
      for (const Allocation& allocation : read_all<Allocation>(documents(job).value_or({})))
        accounts.insert(allocation.account);
    }
    return std::ranges::any_of(accounts, [&](const std::string& one) { return viewer_.may_see(job, one); });
  }

  Store& store_;
  const Viewer& viewer_;
  const std::string& user_;
};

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
    auto page = list_jobs(*open_store_(), {}, {.limit = kAllJobs}, rules_);
    if (!page) return page.error();
    notes_ = cut_at_limits(*page);
    jobs_ = std::make_shared<const std::vector<Job>>(std::move(page->jobs));
    fresh_until_ = started + 5 * (time_since_boot() - started);
  }
  Visible visible{jobs_, {}, notes_};
  lock.unlock();
  for (const Job& job : *visible.all) {
    if (viewer.may_see(job, job.summary ? job.summary->account : "")) visible.jobs.push_back(&job);
  }
  return visible;
}

Result<std::optional<Job>> find_visible_job(Store& store, const Viewer& viewer, const std::string& reference,
                                            const std::string& user) {
  VisibleJobs visible(store, viewer, user);
  return find_job(visible, reference);
}

}  // namespace fw
