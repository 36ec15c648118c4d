#include "server/visible_jobs.h"

#include <algorithm>

#include "core/job/allocation.h"
#include "core/job/document.h"
#include "store/folder/folder_store.h"

namespace fw {

std::set<std::string> other_accounts(Store& store, const Job& job) {
  std::set<std::string> accounts = store.charged_accounts(job);
  if (job.recordings > 0 && (job.account.empty() || job.latest_launch > job.start)) {
    for (const Allocation& allocation : read_all<Allocation>(store.documents(job).value_or({})))
      accounts.insert(allocation.account);
  }
  return accounts;
}

bool VisibleJobs::is_visible(const Job& job) {
  const auto leads = [&](const std::string& account) { return viewer_.may_see(job, account); };
  return leads(job.account) ||
         (!viewer_.accounts.empty() && std::ranges::any_of(other_accounts(*store_, job), leads));
}

Result<JobPage> VisibleJobs::jobs(const JobFilter& asked, const Page& page) {
  JobFilter filter = asked;
  if (filter.user.empty()) filter.user = user_;
  if (viewer_.sees_all) return store_->jobs(filter, page);
  if (viewer_.accounts.empty() && filter.user.empty()) filter.user = viewer_.user;
  JobPage visible;
  // A leader's jobs lie among everyone's, so ever larger pages are sifted.
  constexpr std::size_t kGrowth = 8;
  for (Page sifted = page;; sifted.limit = std::min(kAllJobs, sifted.limit * kGrowth)) {
    auto found = store_->jobs(filter, sifted);
    if (!found) return found;
    // The store's own words may name others' jobs, and a search for an id must not tell of one.
    if (!found->problems.empty() && filter.id_prefix.empty())
      visible.problems = {
          "some of the site's jobs cannot be read or are past a limit, and may be missing here"};
    for (Job& job : found->jobs) {
      if (!is_visible(job)) continue;
      if (visible.jobs.size() == page.limit) {
        visible.next = cursor_of(visible.jobs.back());
        return visible;
      }
      visible.jobs.push_back(std::move(job));
    }
    if (found->next.empty()) return visible;
    if (filter.user == viewer_.user) {
      visible.next = found->next;
      return visible;
    }
    sifted.after = found->next;
  }
}

}  // namespace fw
