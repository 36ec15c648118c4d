#include "query/report/report.h"

#include <algorithm>

#include "analysis/cost/job_usage.h"
#include "analysis/verdict/follow_verdict.h"
#include "query/report/assess_job.h"
#include "query/report/report_health.h"
#include "query/report/report_hours.h"
#include "query/report/report_notes.h"
#include "query/report/report_totals.h"
#include "query/report/site_report.h"
#include "query/report/unrecorded_report.h"
#include "query/report/untrue_notes.h"

namespace fw {
namespace {

// Sizing speaks only in our own words and in figures.
void use_vendors_words(Sizing& sizing, const Vendor& vendor) {
  for (std::string& caveat : sizing.caveats) caveat = vendor.phrase(caveat);
  for (Size* size : {&sizing.cores, &sizing.gpus}) size->reason = vendor.phrase(size->reason);
  if (sizing.smaller_gpu) sizing.smaller_gpu->reason = vendor.phrase(sizing.smaller_gpu->reason);
}

Result<std::vector<Score>> scorecard_of(Store& store, const JobAssessment& job,
                                        const std::vector<Document>& documents, const Rules& rules) {
  if (job.lived.length() <= kScorecardWindow) return build_scorecard(job, rules.scorecard, rules);
  const TimeRange lately{job.lived.end - kScorecardWindow, job.lived.end};
  const auto assessed = assess_job(store, job.job, documents, {lately, lately, lately}, rules);
  return assessed ? Result(build_scorecard(*assessed, rules.scorecard, rules)) : assessed.error();
}

}  // namespace

Result<Report> build_report(Store& store, const Job& job, const ResolvedRange& range, const Rules& rules) {
  const auto documents = store.documents(job);
  if (!documents) return documents.error();
  if (auto unrecorded = report_unrecorded(job, *documents)) {
    unrecorded->tariff = rules.tariff;
    add_accounted_hours(*unrecorded, *documents, rules);
    return std::move(*unrecorded);
  }
  UntrueByReason untrue;
  auto assessed = assess_job(store, job, *documents, range, rules, &untrue);
  if (!assessed) return assessed.error();
  Report report{std::move(*assessed)};
  auto scorecard = scorecard_of(store, report.assessment, *documents, rules);
  if (!scorecard) return scorecard.error();
  report.scorecard = std::move(*scorecard);
  report.sizing = size_job(report.assessment, rules);
  report.findings = find_findings(report.assessment, report.sizing, rules);
  report.verdict = judge(report.assessment, rules, report.findings);
  follow_verdict(report.verdict, report.assessment.workload.training, report.findings, report.sizing);
  add_health(report, *documents);
  report.totals = total_up(report.assessment);
  report.tariff = rules.tariff;
  report.usage = measure_usage(report.assessment, report.findings, report.blame, rules, report.verdict.cause);
  report.hours = recorded_hours(report);
  report.notes = gather_notes(report.assessment, *documents);
  for (std::string& text : describe_untrue(report.assessment, untrue))
    report.notes.push_back(std::move(text));
  const ReadQuality quality = store.take_quality();
  report.resolution = quality.resolution;
  report.notes.insert(report.notes.end(), quality.notes.begin(), quality.notes.end());
  if (job.endless && range.lived.start > job.start)
    report.notes.emplace_back("The workload has no end, so only part of it is shown. --lifetime shows all.");
  use_vendors_words(report.sizing, report.assessment.vendor());
  add_site_report(report, rules);
  return report;
}

}  // namespace fw
