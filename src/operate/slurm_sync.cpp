#include "operate/slurm_sync.h"

#include "core/text.h"
#include "formats/slurm/js1.h"
#include "operate/accounting_import.h"
#include "operate/summary_publisher.h"
#include "query/job_list.h"
#include "query/jobstats_summary.h"
#include "store/folder/folder_store.h"

namespace fw {
namespace {

class Sync {
 public:
  Sync(const SyncRequest& request, Ledger& ledger) : request_(request), ledger_(ledger) {}

  SyncOutcome run() {
    for (const auto step : {&Sync::take_accounting, &Sync::take_recordings, &Sync::publish}) {
      if (const auto done = (this->*step)(); !done) outcome_.problems.push_back(done.error().message);
    }
    if (outcome_.problems.empty()) static_cast<void>(mark(kLastSync, request_.now));
    return outcome_;
  }

 private:
  Result<std::optional<Millis>> marked(const std::string& name) {
    const auto text = ledger_.progress(name);
    return text ? Result(parse_integer(*text)) : text.error();
  }
  Result<void> mark(const std::string& name, Millis time) {
    return ledger_.set_progress(name, std::to_string(time));
  }

  // slurmdbd learns of jobs late, above all after an outage. So a stretch counts as read only once a sync has
  // covered it again, a good while later.
  Result<void> take_accounting() {
    constexpr Millis kFirstSync = 30 * kDay, kSettling = 30 * kMinute, kOverlap = 5 * kMinute;
    const std::string settled_name = "sacct settled " + request_.cluster,
                      read_name = "sacct read " + request_.cluster;
    const auto settled = marked(settled_name), read = marked(read_name);
    if (!settled || !read) return (settled ? read : settled).error();
    const TimeRange range = request_.range.value_or(
        TimeRange{settled->value_or(request_.now - kFirstSync) - kOverlap, request_.now});
    const auto runs =
        fetch_accounting(range, request_.cluster, [&](const AccountedRun& run) { return ledger_.add(run); });
    if (auto committed = ledger_.commit(); !committed || !runs) return runs ? committed : runs.error();
    outcome_.accounted = *runs;
    if (request_.range || (*read && request_.now - **read < kSettling)) return {};
    const auto kept = mark(settled_name, read->value_or(request_.now - kSettling));
    return kept ? mark(read_name, request_.now) : kept;
  }

  Result<MeasuredJob> measure(FolderStore& store, Job job) const {
    const Rules& rules = request_.rules;
    const auto range = resolve_range(job, {}, job.ending.time);
    const auto report = range ? build_report(store, job, *range, rules) : range.error();
    if (!report) return report.error();
    job.summary = summary_of(*report, rules);
    store.keep_summary(job);
    const JobTotals& totals = report->totals;
    MeasuredJob measured{job, totals.energy ? std::optional(totals.energy->joules) : std::nullopt,
                         totals.cpu_seconds, totals.memory_peak};
    if (job.scheduler != "slurm") return measured;
    const bool was_requeued =
        std::any_of(report->events.begin(), report->events.end(),
                    [](const Event& event) { return event.kind == event_kind::kRestart; });
    const auto attempt = was_requeued ? report_last_attempt(store, job, rules) : report;
    if (attempt) measured.jobstats = encode_js1(summarise_for_jobstats(*attempt, stored_columns(rules)));
    return measured;
  }

  Result<void> take_recordings() {
    constexpr Millis kClockSkew = 5 * kMinute;
    const std::string name =
        fmt::format("store {:016x} {}", stable_hash(request_.store), request_.rules.summary_stamp());
    const auto last = marked(name);
    if (!last) return last.error();
    FolderStore store(request_.store, request_.now);
    if (*last && !request_.range) store.skip_unchanged_since(**last - kClockSkew);
    const auto page = store.jobs({.range = request_.range.value_or(TimeRange{})}, {.limit = kAllJobs});
    if (!page) return page.error();
    outcome_.warnings = page->problems;
    for (const Job& job : page->jobs) {
      if (job.state == JobState::kRunning) continue;
      const auto measured = measure(store, job);
      if (!measured) outcome_.warnings.push_back(measured.error().message);
      if (auto put = measured ? ledger_.put(*measured) : Result<void>(); !put) return put;
      outcome_.measured += measured ? 1 : 0;
    }
    return request_.range ? Result<void>() : mark(name, request_.now);
  }

  // Empty while a node's part may still be on its way.
  std::string comment_for(const MeasuredRun& measured) const {
    const AccountedRun& run = measured.run;
    const double seconds = *run.end - *run.start;
    if (request_.jobstats.is_short(seconds)) return "JS1:Short";
    JobstatsSummary summary = decode_js1(measured.jobstats).value_or({});
    if (static_cast<double>(summary.nodes.size()) < run.nodes && request_.now - run.ending().time < kHour)
      return "";
    summary.total_time = fmt::format("{:.0f}", seconds);
    summary.gpus = fmt::format("{:.0f}", run.gpus.value_or(0));
    return summary.nodes.empty() ? "JS1:None" : encode_js1(summary);
  }

  Result<void> publish() {
    constexpr Millis kOldest = 365 * kDay;
    if (request_.jobstats.write.empty()) return {};
    const auto waiting = ledger_.unpublished(request_.now - kOldest);
    if (!waiting) return waiting.error();
    SummaryPublisher publisher(request_.jobstats, request_.slurm_database, ledger_);
    for (const MeasuredRun& measured : *waiting) {
      const std::string comment = comment_for(measured);
      if (comment.empty()) continue;
      const auto written = publisher.publish(measured.run, comment);
      if (!written) return fail("summaries were not stored: {}", written.error().message);
      if (auto kept = ledger_.mark_published(measured); !kept) return kept;
      outcome_.published += *written ? 1 : 0;
    }
    return {};
  }

  const SyncRequest& request_;
  Ledger& ledger_;
  SyncOutcome outcome_;
};

}  // namespace

Result<SyncOutcome> sync_with_slurm(const SyncRequest& request) {
  auto ledger = Ledger::open(request.ledger, Access::kWrite);
  if (!ledger) return fail("{}. Nothing is lost: the next sync catches up", ledger.error().message);
  return Sync(request, *ledger).run();
}

}  // namespace fw
