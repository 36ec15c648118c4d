#include "query/report/unrecorded_report.h"

#include "analysis/failure/find_failure.h"
#include "core/base/text.h"
#include "core/job/document.h"
#include "core/job/note.h"
#include "core/job/unrecorded_job.h"

namespace fw {
namespace {

JobTotals totals_of(const Accounting& known) {
  const AccountedRun& run = known.run;
  JobTotals totals{.gpu_utilization = known.jobstats_gpu_utilization,
                   .core_capacity = run.cpus,
                   .cpu_seconds = known.jobstats_cpu_seconds ? known.jobstats_cpu_seconds : run.cpu_seconds,
                   .memory_peak = known.jobstats_memory_peak ? known.jobstats_memory_peak : run.memory_total,
                   .memory_capacity = run.memory};
  if (run.elapsed > 0.0 && totals.cpu_seconds) totals.cores = *totals.cpu_seconds / *run.elapsed;
  return totals;
}

struct Absence {
  std::string why, advice;
};

Absence absence_of(const Job& job, const Accounting& known) {
  const std::string place = printable(known.place);
  if (known.missing == MissingRecording::kPruned)
    return {"its recording has been deleted by flopwatch prune"};
  if (known.missing == MissingRecording::kOtherUser)
    return {fmt::format("it is {0}'s job, and only {0} and root can read a recording of it",
                        printable(job.user))};
  if (known.missing == MissingRecording::kUnreadable)
    return {fmt::format("you may not read {}, where its recording would be", place),
            "The store's filesystem may have no ACLs. Ask your site for the address of its flopwatch serve, "
            "and name that in site_store."};
  if (known.missing == MissingRecording::kNoStore)
    return {fmt::format("the site's store, {}, is not on this machine", place)};
  return {"flopwatch did not record this job"};
}

// Slurm knows that a job failed, and only its recording knew why.
std::optional<Blame> blame_of(const Job& job, const Accounting& known) {
  auto blame = blame_for(job.state, job.ending.scheduler_state);
  Blame recorded{known.blamed_party, known.blamed_reason};
  if (recorded.party == "hardware" && (blame || job.state == JobState::kCancelled)) return recorded;
  if (job.ending.scheduler_state != "FAILED") return blame;
  if (!recorded.party.empty()) return recorded;
  if (known.missing && known.missing != MissingRecording::kPruned)
    return Blame{"unknown", "It ended with an error, and only its recording can rule out the hardware."};
  return blame;
}

Verdict verdict_of(const Accounting& known, const Absence& absence) {
  if (!known.headline.empty()) {
    Verdict kept{
        known.verdict, known.headline, {fmt::format("This is what the ledger kept: {}.", absence.why)}};
    if (!absence.advice.empty()) kept.evidence.push_back(absence.advice);
    return kept;
  }
  const auto idle = std::ranges::count(known.gpus, 0.0, &AccountedGpu::utilization);
  if (idle > 0 && idle == std::ssize(known.gpus) && !(known.run.gpus > static_cast<double>(idle)))
    return {"idle",
            fmt::format("Idle: Jobstats saw no work on {}.", idle == 1 ? "the GPU" : "any of the GPUs"),
            {fmt::format("Why is not known: {}.", absence.why)}};
  Verdict verdict{"unknown", fmt::format("No verdict: {}.", absence.why)};
  if (!absence.advice.empty()) verdict.evidence.push_back(absence.advice);
  if (idle > 0) verdict.evidence.push_back(fmt::format("Jobstats saw no work on {} of its GPUs.", idle));
  return verdict;
}

}  // namespace

std::optional<Report> report_unrecorded(const Job& job, const std::vector<Document>& documents) {
  if (documents.empty() || !is_a<Accounting>(documents[0])) return std::nullopt;
  Report report{{.job = job, .range = job.lifetime(), .lived = job.lifetime()}};
  Accounting& known = report.accounting.emplace(from_fields<Accounting>(documents[0].fields));
  const bool has_summary = known.jobstats_cpu_seconds || known.jobstats_gpu_utilization;
  report.notes = {fmt::format("The figures are from Slurm's accounting{}.",
                              has_summary ? " and a Jobstats summary" : "")};
  known.gpus = read_all<AccountedGpu>(documents);
  for (const auto& [text] : read_all<Note>(documents)) report.notes.push_back(text);
  if (known.attempts > 1.0)
    report.notes.push_back(fmt::format(
        "GPU-hours, cost and waste are of all {} attempts, and the rest is of the last.", *known.attempts));
  report.verdict = verdict_of(known, absence_of(job, known));
  report.blame = blame_of(job, known);
  report.assessment.failure = find_accounted_failure(report.assessment, report.blame);
  report.totals = totals_of(known);
  report.sizing.withheld =
      known.missing ? "No recording of the job can be read." : "The job was not recorded.";
  return report;
}

}  // namespace fw
