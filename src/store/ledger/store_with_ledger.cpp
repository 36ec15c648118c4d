#include "store/ledger/store_with_ledger.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/job/accounting_join.h"
#include "core/job/document.h"
#include "core/job/note.h"
#include "core/job/unrecorded_job.h"
#include "core/limits/cluster.h"
#include "formats/slurm/js1.h"
#include "store/ledger/job_amendments.h"

namespace fw {
namespace {

void add_gpus(const JobstatsSummary& summary, std::vector<Document>& documents) {
  for (const JobstatsSummary::Node& node : summary.nodes) {
    auto gpus = node.by_gpu("gpu_utilization");
    gpus.merge(node.by_gpu("gpu_total_memory"));
    for (const auto& [index, any] : gpus) {
      AccountedGpu gpu{.labels = {{label::kNode, node.name}, {label::kGpu, index}},
                       .memory_peak = node.get("gpu_used_memory", index),
                       .memory = node.get("gpu_total_memory", index)};
      if (const auto percent = node.get("gpu_utilization", index))
        gpu.utilization = std::round(*percent * 100) / 1e4;
      documents.push_back(to_document(gpu));
    }
  }
}

Document attempt_document(const AccountedRun& run, const std::string& comment) {
  return to_document(AccountedAttempt{.state = run.state,
                                      .outcome = std::string(job_state_name(run.as_job().state)),
                                      .allocated_tres = run.allocated_tres,
                                      .utilizations = join(gpu_percents_in(comment), " "),
                                      .gpus = run.gpus,
                                      .elapsed = run.is_runaway() ? std::nullopt : run.elapsed});
}

bool is_newer(const Job& a, const Job& b) { return std::tie(a.created, a.id) > std::tie(b.created, b.id); }

}  // namespace

Job UnrecordedJobStore::add(const AccountedRun& accounted) {
  Job job = accounted.as_job();
  jobs_[{job.id, job.created}] = accounted;
  return job;
}

Result<JobPage> UnrecordedJobStore::jobs(const JobFilter& filter, const Page& /*page*/) {
  JobPage page;
  for (const auto& [key, accounted] : jobs_) {
    if (Job job = accounted.as_job(); filter.matches(job)) page.jobs.push_back(std::move(job));
  }
  return page;
}

std::vector<Document> UnrecordedJobStore::documents_with(const Job& job,
                                                         const KeptMeasurements& measured) const {
  const AccountedRun& run = jobs_.at({job.id, job.created});
  const std::string comment = holds_js1(run.admin_comment) ? run.admin_comment : measured.jobstats;
  Accounting known{.run = run,
                   .attempts = run.earlier.size() + 1,
                   .verdict = measured.verdict,
                   .headline = measured.headline};
  if (run.is_runaway()) known.run.elapsed.reset();
  const auto summary = decode_js1(comment);
  if (summary) {
    const JobstatsTotals totals = total_up(*summary);
    known.jobstats_gpu_utilization = totals.gpu_utilization;
    known.jobstats_cpu_seconds = totals.cpu_seconds;
    known.jobstats_memory_peak = totals.memory_used;
  }
  std::vector<Document> documents = {to_document(known)};
  if (run.is_runaway())
    documents.push_back(
        note("Slurm still calls it running, long past its time limit. How long it ran is not known, so "
             "it has no GPU-hours. sacctmgr show runawayjobs mends that."));
  if (summary) add_gpus(*summary, documents);
  if (!summary && holds_js1(comment))
    documents.push_back(
        note(fmt::format("Its Jobstats summary cannot be read: {}.", summary.error().message)));
  for (const AccountedRun& attempt : run.earlier)
    documents.push_back(attempt_document(attempt, attempt.admin_comment));
  documents.push_back(attempt_document(run, comment));
  for (Document& document : documents) document.valid = job.lifetime();
  return documents;
}

StoreWithLedger::StoreWithLedger(FolderStore folder, const std::string& ledger)
    : folder_(std::move(folder)), ledger_(Ledger::open(ledger, Access::kRead)) {
  if (ledger_) folder_.amend_with([this](Job& job) { amend_from_ledger(job, *ledger_); });
}

Result<void> StoreWithLedger::add_unrecorded(const JobFilter& filter, const Page& page, JobPage& found) {
  const std::size_t wanted = std::min<std::size_t>(page.limit, limit::kUnrecordedJobs.most) + 1,
                    dash = page.after.find('-');
  std::optional<Job> after;
  if (!page.after.empty())
    after = Job{{.id = page.after.substr(dash + 1),
                 .created = parse_integer(page.after.substr(0, dash)).value_or(0)}};
  // Those beyond a full page of recorded jobs cannot be on it.
  const Millis oldest = found.next.empty() ? -kForever : found.jobs.back().created;
  for (std::size_t added = 0; added < wanted;) {
    const auto runs = ledger_->jobs(filter, wanted, after);
    if (!runs) return runs.error();
    for (const AccountedRun& run : *runs) {
      after = run.as_job();
      if (folder_.has_seen(*after) || !filter.matches(*after)) continue;
      found.jobs.push_back(unrecorded_.add(run));
      if (++added == wanted) break;
    }
    if (runs->size() < wanted || after->created < oldest) break;
  }
  return {};
}

Result<JobPage> StoreWithLedger::jobs(const JobFilter& filter, const Page& page) {
  auto found = folder_.jobs(filter, page);
  if (!found) return found;
  const auto added = ledger_ ? add_unrecorded(filter, page, *found) : ledger_.error();
  if (!added && !added.error().is_absent())
    found->problems.push_back("jobs that were not recorded are left out: " + added.error().message);
  std::stable_sort(found->jobs.begin(), found->jobs.end(), is_newer);
  std::size_t size = std::min(found->jobs.size(), page.limit), unrecorded = 0;
  // A page ends where the ledger's jobs do. Who asks for all wants each recorded job, and gets one too many
  // of the others to tell by.
  for (std::size_t i = 0; i < size && page.limit < kAllJobs; ++i) {
    unrecorded += found->jobs[i].recordings == 0 ? 1 : 0;
    if (unrecorded <= limit::kUnrecordedJobs.most) continue;
    size = i;
    found->problems.push_back(fmt::format("this page ends at the limit {} ({})", limit::kUnrecordedJobs.name,
                                          limit::kUnrecordedJobs.describe()));
  }
  const bool has_more = found->jobs.size() > size || !found->next.empty();
  found->jobs.resize(size);
  if (has_more && !found->jobs.empty()) found->next = cursor_of(found->jobs.back());
  return found;
}

std::set<std::string> StoreWithLedger::charged_accounts(const Job& job) {
  return ledger_ ? accounts_charged_for(job, *ledger_) : std::set<std::string>();
}

Result<std::vector<Document>> StoreWithLedger::documents(const Job& job) {
  if (job.recordings > 0) return folder_.documents(job);
  return unrecorded_.documents_with(job, ledger_->measurements_of(job).value_or({}));
}

}  // namespace fw
