#include "store/ledger/job_amendments.h"

#include <algorithm>
#include <vector>

#include "core/job/accounting_join.h"

namespace fw {

void amend_from_ledger(Job& job, Ledger& ledger) {
  if (!job.ending.scheduler_state.empty() || job.state == JobState::kRunning) return;
  const auto known = ledger.accounting_of(job);
  if (!known) return;
  if (job.name == "job " + job.scheduler_ids.back()) job.name = known->name;
  if (known->scheduler_ids.size() > job.scheduler_ids.size()) job.scheduler_ids = known->scheduler_ids;
  for (const auto text : {&Job::account, &Job::partition, &Job::qos, &Job::reservation}) {
    if ((job.*text).empty()) job.*text = (*known).*text;
  }
  const bool was_cut_short = known->state == JobState::kCancelled || known->state == JobState::kTimeout;
  if (known->has_ended() &&
      (job.state == JobState::kEnded || (was_cut_short && job.state != JobState::kSucceeded)))
    job.end_as(known->ending);
}

std::set<std::string> accounts_charged_for(const Job& job, Ledger& ledger) {
  std::set<std::string> accounts;
  const auto id = id_in_accounting(job);
  if (!id) return accounts;
  for (const AccountedRun& last :
       ledger.jobs({.scheduler_id = job.scheduler_ids[0]}, kAllJobs, {}).value_or({})) {
    std::vector<AccountedRun> attempts = last.earlier;
    attempts.push_back(last);
    const auto is_of_job = [&](const AccountedRun& run) {
      return is_same_job({run.user, run.time()}, {job.user, job.lifetime()});
    };
    if (last.as_job().id != *id || std::ranges::none_of(attempts, is_of_job)) continue;
    for (const AccountedRun& run : attempts) accounts.insert(run.account);
  }
  return accounts;
}

}  // namespace fw
