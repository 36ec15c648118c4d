#include "features/accounting/job_intake.h"

#include <algorithm>
#include <utility>

#include "core/job/accounting_join.h"
#include "features/health/rules/suspects.h"
#include "features/jobstats/recorded_attempt.h"
#include "features/jobstats/rules/jobstats_summary.h"
#include "formats/slurm/js1.h"
#include "query/jobs/job_list.h"
#include "store/ledger/node_history.h"
#include "store/ledger/usage_tables.h"

namespace fw {
namespace {

Result<Report> report_on(Store& store, const Job& job, const RangeRequest& asked, const Rules& rules) {
  const auto range = resolve_range(job, asked, job.ending.time);
  return range ? build_report(store, job, *range, rules) : range.error();
}

MeasuredJob measured_job(Store& store, Job job, const Report& report, const Rules& rules) {
  job.summary = summary_of(report, rules);
  const JobTotals& totals = report.totals;
  MeasuredJob measured{job, totals.energy ? std::optional(totals.energy->joules) : std::nullopt,
                       totals.cpu_seconds, totals.memory_peak};
  if (job.scheduler != "slurm") return measured;
  const bool was_requeued = std::ranges::any_of(
      report.assessment.events, [](const Event& event) { return event.kind == event_kind::kRestart; });
  const auto attempt = was_requeued ? report_last_attempt(store, job, rules) : Result(report);
  if (attempt)
    measured.jobstats = encode_js1(summarise_for_jobstats(attempt->assessment, stored_columns(rules)));
  return measured;
}

// The recorder saw a fault of the hardware, but not whether the job then failed.
bool blame_depends_on_slurm(const Report& report) {
  const Job& job = report.assessment.job;
  return id_in_accounting(job) && (job.state == JobState::kEnded || job.state == JobState::kDetached) &&
         std::ranges::any_of(report.assessment.events,
                             [](const Event& event) { return event.fault_class == FaultClass::kHardware; });
}

}  // namespace

JobIntake::Write JobIntake::note_as_taken(TakenRecordings::Key key, const Job& job) {
  return [this, key, until = job.ending.time] {
    return TakenRecordings::add(ledger_.database(), key, stamp_, until);
  };
}

std::optional<Job> JobIntake::accounting_of(const Job& job) {
  const std::lock_guard lock(reading_ledger_);
  return ledger_.accounting_of(job);
}

// A service may run for months, so while it does, only its latest days are measured again.
Result<void> JobIntake::measure_days(Store& store, const Job& job, Rows& rows, std::optional<Millis> from) {
  const auto days = TakenRecordings::key_of(job.id, fmt::format("days of {} from {}", job.user, job.start));
  const Millis first = std::max(
      job.start, from.value_or(job.state == JobState::kRunning ? taken_.until(days).value_or(0) - kHour : 0));
  Result<void> outcome;
  for (Millis day = first / kDay * kDay; day < job.ending.time; day += kDay) {
    const auto report = report_on(store, job, {.start = day, .end = day + kDay}, rules_);
    if (!report) outcome = report.error();
    if (!report) continue;
    rows.writes.emplace_back([this, job, day, usage = report->usage] {
      return put_usage(ledger_.database(), job, job.account, day, usage);
    });
  }
  if (outcome && !from) rows.writes.push_back(note_as_taken(days, job));
  return outcome;
}

Result<void> JobIntake::measure(Store& store, Job job, Rows& rows, std::optional<Millis> from) {
  // As far as a first sync looks back.
  constexpr Millis kWaitForSlurm = 30 * kDay;
  auto report = report_on(store, job, {.is_lifetime = !job.endless}, rules_);
  if (!report) return report.error();
  job.summary = summary_of(*report, rules_);
  store.keep_summary(job);
  Result<void> outcome;
  if (blame_depends_on_slurm(*report)) {
    if (const auto known = accounting_of(job); known && known->has_ended()) {
      job.end_as(known->ending);
      report = report_on(store, job, {.is_lifetime = !job.endless}, rules_);
      if (!report) return report.error();
    } else if (now_ - job.ending.time < kWaitForSlurm) {
      outcome = fail("its hardware had a fault, and no sync has yet learnt from Slurm how it ended");
    }
  }
  rows.events = node_events_of(report->assessment, report->findings);
  if (job.dated && job.endless) outcome = measure_days(store, job, rows, from);
  if (job.dated && !job.endless)
    rows.writes.emplace_back([this, job, usage = report->usage] {
      return put_usage(ledger_.database(), job, job.summary->account, 0, usage);
    });
  if (job.state == JobState::kRunning) return outcome;
  rows.is_measured = true;
  rows.writes.emplace_back(
      [this, row = measured_job(store, job, *report, rules_)] { return ledger_.put(row); });
  return outcome;
}

JobIntake::Rows JobIntake::rows_of(Store& store, const Job& job, std::optional<TakenRecordings::Key> key,
                                   std::optional<Millis> from) {
  Rows rows{job};
  rows.outcome = measure(store, job, rows, from);
  // A running job may yet end without another write, as when its node dies.
  const bool is_final = job.state != JobState::kRunning && !(job.endless && from);
  if (rows.outcome && key && is_final) rows.writes.push_back(note_as_taken(*key, job));
  return rows;
}

Result<void> JobIntake::take(Rows rows) {
  if (!rows.outcome) failures.push_back({rows.job, rows.outcome.error().message});
  measured += rows.is_measured ? 1 : 0;
  events_.insert(events_.end(), rows.events.begin(), rows.events.end());
  held_.push_back(std::move(rows));
  return held_.size() < kJobsAtOnce ? Result<void>() : finish();
}

Result<void> JobIntake::write(std::span<const Rows> jobs) {
  return ledger_.database().transaction([&]() -> Result<void> {
    for (const Rows& rows : jobs) {
      for (const Write& one : rows.writes) {
        if (auto done = one(); !done) return done;
      }
    }
    return {};
  });
}

Result<void> JobIntake::finish() {
  const std::vector<Rows> jobs = std::exchange(held_, {});
  if (auto added = add_node_events(ledger_.database(), std::exchange(events_, {})); !added) return added;
  if (jobs.empty() || write(jobs)) return {};
  for (const Rows& rows : jobs) {
    // If it takes this, it is the job's row that it refuses.
    if (auto works = ledger_.set_progress("last refusal", std::to_string(now_)); !works) return works;
    if (const auto written = write({&rows, 1}); !written)
      failures.push_back({rows.job, written.error().message});
  }
  return {};
}

}  // namespace fw
