#include "operate/catch_up.h"

#include <algorithm>
#include <utility>

#include "analysis/health/suspects.h"
#include "formats/slurm/js1.h"
#include "query/job_list.h"
#include "query/jobstats_summary.h"
#include "query/report.h"
#include "store/folder/folder_store.h"
#include "store/folder/node_events.h"
#include "store/ledger/node_history.h"
#include "store/ledger/usage_tables.h"
#include "store/prometheus/prometheus_store.h"

namespace fw {
namespace {

constexpr Millis kClockSkew = 5 * kMinute;

class CatchUp {
 public:
  CatchUp(Ledger& ledger, const Rules& rules, Millis now, std::optional<TimeRange> range)
      : ledger_(ledger), rules_(rules), now_(now), range_(range) {}

  Result<void> take_folder(const std::string& root) {
    return since_last(root, [&](std::optional<Millis> last) {
      FolderStore store(root, now_);
      if (last) store.skip_unchanged_since(*last);
      const auto taken = take_jobs(store, range_.value_or(TimeRange{}));
      return taken ? take_nodes(root,
                                range_.value_or(TimeRange{last ? *last - kDay : now_ - 30 * kDay, kForever}))
                   : taken;
    });
  }

  Result<void> take_engine(const EngineOptions& engine) {
    return since_last(engine.url->authority() + engine.url->target, [&](std::optional<Millis> last) {
      PrometheusStore store(engine, now_);
      // Samples can be an hour on their way.
      return take_jobs(store, range_.value_or(TimeRange{last ? *last - kHour : -kForever, kForever}));
    });
  }

  CaughtUp outcome;

 private:
  Result<void> since_last(const std::string& place,
                          const std::function<Result<void>(std::optional<Millis>)>& take) {
    const std::string name = fmt::format("measured {:016x} {}", stable_hash(place), rules_.summary_stamp());
    const auto marked = ledger_.progress(name);
    if (!marked) return marked.error();
    const auto last = range_ ? std::nullopt : parse_integer(*marked);
    since_ = last;
    settled_until_ = now_;
    const auto taken = take(last ? std::optional(*last - kClockSkew) : std::nullopt);
    return taken && !range_ ? ledger_.set_progress(name, std::to_string(settled_until_)) : taken;
  }

  MeasuredJob measure(Store& store, Job job, const Report& report) const {
    job.summary = summary_of(report, rules_);
    store.keep_summary(job);
    const JobTotals& totals = report.totals;
    MeasuredJob measured{job, totals.energy ? std::optional(totals.energy->joules) : std::nullopt,
                         totals.cpu_seconds, totals.memory_peak};
    if (job.scheduler != "slurm") return measured;
    const bool was_requeued = std::any_of(report.events.begin(), report.events.end(), [](const Event& event) {
      return event.kind == event_kind::kRestart;
    });
    const auto attempt = was_requeued ? report_last_attempt(store, job, rules_) : Result(report);
    if (attempt) measured.jobstats = encode_js1(summarise_for_jobstats(*attempt, stored_columns(rules_)));
    return measured;
  }

  void add_usage(const Job& job, const std::string& account, Millis part, const JobUsage& usage) {
    writes_.emplace_back([this, job, account, part, usage] {
      return put_usage(ledger_.database(), job, account, part, usage);
    });
  }

  // A service may run for months, so only its latest days are measured again.
  void take_days(Store& store, const Job& job) {
    const Millis from = std::max(job.start, range_ ? range_->start : since_ ? *since_ - kHour : 0);
    for (Millis day = from / kDay * kDay; day < job.ending.time; day += kDay) {
      const auto range = resolve_range(job, {.start = day, .end = day + kDay}, job.ending.time);
      const auto report = range ? build_report(store, job, *range, rules_) : range.error();
      if (!report) outcome.warnings.push_back(report.error().message);
      if (report) add_usage(job, job.account, day, report->usage);
    }
  }

  void take_job(Store& store, const Job& job) {
    // It may yet end without another write, as when its node dies.
    if (job.state == JobState::kRunning) settled_until_ = std::min(settled_until_, job.ending.time);
    const auto range = resolve_range(job, {.is_lifetime = !job.endless}, job.ending.time);
    const auto report = range ? build_report(store, job, *range, rules_) : range.error();
    if (!report) return outcome.warnings.push_back(report.error().message);
    for (NodeEvent& event : node_events_of(*report, report->findings)) events_.push_back(std::move(event));
    if (job.dated && job.endless) take_days(store, job);
    if (job.dated && !job.endless) add_usage(job, summary_of(*report, rules_).account, 0, report->usage);
    if (job.state == JobState::kRunning) return;
    ++outcome.measured;
    writes_.emplace_back([this, measured = measure(store, job, *report)] { return ledger_.put(measured); });
  }

  // Many at once, since a commit takes longer than measuring a job; and no lock is held while one is read.
  Result<void> write() {
    auto written = add_node_events(ledger_.database(), std::exchange(events_, {}));
    if (!written || writes_.empty()) return written;
    return ledger_.database().transaction([&]() -> Result<void> {
      for (const auto& one : std::exchange(writes_, {})) {
        if (auto done = one(); !done) return done;
      }
      return {};
    });
  }

  Result<void> take_jobs(Store& store, TimeRange range) {
    constexpr std::size_t kWritesAtOnce = 200;
    for (Page page{kAllJobs};;) {
      const auto found = store.jobs({.range = range}, page);
      if (!found) return found.error();
      outcome.warnings.insert(outcome.warnings.end(), found->problems.begin(), found->problems.end());
      for (const Job& job : found->jobs) {
        take_job(store, job);
        if (auto written = writes_.size() < kWritesAtOnce ? Result<void>() : write(); !written)
          return written;
      }
      if (found->next.empty()) return write();
      page.after = found->next;
    }
  }

  Result<void> take_nodes(const std::string& root, TimeRange range) {
    std::vector<NodeEvent> found;
    for (const std::string& node : recorded_nodes(root)) {
      const auto events = recorded_node_events(root, node, range, now_);
      if (!events) outcome.warnings.push_back(events.error().message);
      for (const Event& event : events.value_or({})) {
        if (auto told = as_node_event(event)) found.push_back(std::move(*told));
      }
    }
    return add_node_events(ledger_.database(), found);
  }

  Ledger& ledger_;
  const Rules& rules_;
  Millis now_;
  std::optional<TimeRange> range_;
  std::optional<Millis> since_;
  Millis settled_until_ = 0;
  std::vector<NodeEvent> events_;
  std::vector<std::function<Result<void>()>> writes_;
};

}  // namespace

Result<CaughtUp> catch_up(const SiteStores& stores, Ledger& ledger, const Rules& rules, Millis now,
                          std::optional<TimeRange> range) {
  CatchUp run(ledger, rules, now, range);
  Result<void> done = stores.engine.url ? run.take_engine(stores.engine) : Result<void>();
  for (const std::string& folder : stores.folders) {
    if (done && !stores.engine.url) done = run.take_folder(folder);
  }
  return done ? Result(std::move(run.outcome)) : done.error();
}

Result<Ledger> open_current_ledger(const SiteStores& stores, const Rules& rules, Millis now,
                                   std::vector<std::string>& warnings) {
  auto ledger = Ledger::open(stores.ledger, Access::kWrite);
  const auto caught_up = ledger ? catch_up(stores, *ledger, rules, now) : ledger.error();
  if (caught_up) warnings.insert(warnings.end(), caught_up->warnings.begin(), caught_up->warnings.end());
  if (!ledger) ledger = Ledger::open(stores.ledger, Access::kRead);
  if (!ledger) return caught_up.error();
  if (!caught_up) warnings.push_back("the ledger may lack the latest jobs: " + caught_up.error().message);
  return ledger;
}

Result<void> add_to_node_history(const SiteStores& stores, const std::string& node,
                                 const std::vector<Event>& events, Millis now) {
  if (events.empty()) return {};
  if (!stores.engine.url && !stores.folders.empty())
    return record_node_events(stores.folders[0], node, events, now);
  auto ledger = Ledger::open(stores.ledger, Access::kWrite);
  if (!ledger) return ledger.error();
  std::vector<NodeEvent> told;
  for (const Event& event : events) {
    if (auto one = as_node_event(event)) told.push_back(std::move(*one));
  }
  return add_node_events(ledger->database(), told);
}

}  // namespace fw
