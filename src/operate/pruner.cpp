#include "operate/pruner.h"

#include <unistd.h>

#include <algorithm>

#include "core/text.h"
#include "operate/catch_up.h"
#include "os/files.h"
#include "query/report.h"
#include "store/folder/layout.h"
#include "store/ledger/ledger_home.h"

namespace fw {

void Pruner::guard_ledger(const std::string& named, const PrunePlan& plan) {
  const bool is_named = !named.empty();
  const std::string address = is_named ? named : store_.root() + "/ledger.sqlite";
  const bool is_agents = path_exists(store_.root() + "/nodes"),
             has_ledger = is_named || path_exists(address) || home_of_ledger(address),
             is_billed = std::any_of(plan.removals.begin(), plan.removals.end(),
                                     [](const SizedJob& one) { return !one.job.scheduler.empty(); });
  // Whoever only wraps commands, and never asked for their usage, gets no ledger from tidying up.
  if (plan.removals.empty() || !(is_agents || has_ledger || is_billed)) return;
  auto ledger = open_current_ledger({.folders = {store_.root()}, .ledger = address}, rules_, now_, warnings);
  if (!ledger) warnings.push_back(ledger.error().message);
  // A site's settings name its ledger for everyone, but users cannot open it, and their own stores are not in
  // it.
  if (!ledger && is_named && !is_agents && ::geteuid() != 0) return;
  auto taken = ledger ? TakenRecordings::read(ledger->database(), rules_.summary_stamp()) : TakenRecordings();
  if (!taken) warnings.push_back(taken.error().message);
  taken_ = taken ? std::move(*taken) : TakenRecordings();
  if (ledger) ledger_ = std::move(*ledger);
}

Result<void> Pruner::check_is_taken(TakenRecordings::Key key, const std::string& what) const {
  if (!taken_ || taken_->until(key)) return {};
  return fail("{} is kept, since the ledger does not have all of it yet. --force deletes it anyway", what);
}

PrunedJob Pruner::note_for(Job job) {
  PrunedJob note{slurm_job_id(job.cluster, job.scheduler_ids[0]), job.user, job.ending.time};
  if (job.state == JobState::kSucceeded) return note;
  // Slurm may know of a failure that the recorder did not see.
  if (job.state == JobState::kEnded || job.state == JobState::kDetached) job.state = JobState::kFailed;
  const auto range = resolve_range(job, {.is_lifetime = true}, job.ending.time);
  const auto report = range ? build_report(store_, job, *range, rules_) : range.error();
  if (report && report->blame) {
    note.party = report->blame->party;
    note.reason = report->blame->reason;
  }
  return note;
}

Result<void> Pruner::remove(const Job& job) {
  const auto key = TakenRecordings::key_of(job.id, store_.version(job));
  if (auto checked = check_is_taken(key, "job " + printable(job.id)); !checked) return checked;
  const auto note =
      job.scheduler == "slurm" && !job.scheduler_ids.empty() ? std::optional(note_for(job)) : std::nullopt;
  if (auto removed = store_.remove(job); !removed) return removed;
  if (note) notes_.push_back(*note);
  removed_.push_back(key);
  return {};
}

Result<void> Pruner::remove_node_day(const std::string& folder) {
  // It only asks for the key, and reads nothing.
  TakenRecordings::Key key = 0;
  FolderStore day = FolderStore::of_job_folder(folder, now_);
  day.skip_known([&](const std::string& id, const std::string& version) {
    key = TakenRecordings::key_of(id, version);
    return true;
  });
  static_cast<void>(day.jobs({}, {}));
  if (auto checked = check_is_taken(key, printable(folder)); !checked && !recordings_in(folder).empty())
    return checked;
  removed_.push_back(key);
  return remove_tree(folder);
}

void Pruner::finish() {
  if (const auto noted = note_pruned_jobs(store_.root(), notes_); !noted)
    warnings.push_back(noted.error().message);
  if (!ledger_ || removed_.empty()) return;
  // A row that stays does no harm.
  static_cast<void>(ledger_->database().transaction([&]() -> Result<void> {
    for (const TakenRecordings::Key key : removed_) {
      if (auto gone = TakenRecordings::remove(ledger_->database(), key); !gone) return gone;
    }
    return {};
  }));
}

}  // namespace fw
