#include "features/jobstats/jobstats_lookup.h"

#include <cmath>

#include "core/base/text.h"
#include "features/jobstats/jobstats_prometheus.h"
#include "features/jobstats/recorded_attempt.h"
#include "features/jobstats/rules/jobstats_summary.h"
#include "features/jobstats/summary_publisher.h"
#include "formats/slurm/js1.h"
#include "sources/schedulers/slurm/slurm_tools.h"
#include "store/ledger/jobstats_tables.h"
#include "store/ledger/ledger.h"

namespace fw {
namespace {

std::vector<std::string> sacct_about(const std::string& id, const std::string& cluster,
                                     std::vector<std::string> options) {
  options.insert(options.begin(), "sacct");
  options.insert(options.end(), {"-j", id});
  if (!cluster.empty()) options.insert(options.end(), {"-M", cluster});
  return options;
}

// The very call that Jobstats makes, which sites' wrappers of sacct know.
Result<AccountedRun> from_sacct(const std::string& id, const std::string& cluster) {
  const auto text = ask_slurm(sacct_about(id, cluster,
                                          {"-P", "-X", "-o",
                                           "jobidraw,start,end,cluster,alloctres,admincomment,user,account,"
                                           "state,nnodes,ncpus,reqmem,qos,partition,timelimitraw,jobname"}));
  if (!text) return text.error();
  std::optional<AccountedRun> found;
  SacctReader reader({.keeps_waiting_jobs = true}, [&](AccountedRun run) {
    if (!found || found->job_id != id || run.job_id == id) found = std::move(run);
    return Result<void>();
  });
  if (reader.feed(*text)) static_cast<void>(reader.finish());
  return found ? Result(std::move(*found))
               : absent("Slurm knows no such job. If it ran on another cluster, name that with -c");
}

std::optional<AccountedRun> from_ledger(const JobstatsLookup& lookup, const std::string& id) {
  auto ledger = Ledger::open(lookup.ledger, Access::kRead);
  if (!ledger) return std::nullopt;
  for (const AccountedRun& job : ledger->jobs({.scheduler_id = id}, kAllJobs, {}).value_or({})) {
    if (lookup.cluster.empty() || job.cluster == lookup.cluster) return job;
  }
  return std::nullopt;
}

std::optional<AccountedRun> from_store(const JobstatsLookup& lookup, const std::string& id) {
  for (const Job& job : lookup.store.jobs({.scheduler_id = id}, {.limit = kAllJobs}).value_or({}).jobs) {
    if (job.recordings == 0 || !(lookup.cluster.empty() || job.cluster == lookup.cluster)) continue;
    if (const auto report = report_last_attempt(lookup.store, job, lookup.rules))
      return run_of(report->assessment);
  }
  return std::nullopt;
}

Result<AccountedRun> find_run(const JobstatsLookup& lookup, const std::string& id) {
  auto run = from_sacct(id, lookup.cluster);
  if (run) return run;
  lookup.debug(run.error().message);
  auto known = from_ledger(lookup, id);
  // The recording knows better whether it still runs.
  if (auto recorded = known && !known->is_live() ? std::nullopt : from_store(lookup, id))
    known = std::move(recorded);
  return known ? Result(std::move(*known)) : fail("failed to look up job {}: {}", id, run.error().message);
}

JobstatsSummary stored_summary(const JobstatsLookup& lookup, const AccountedRun& run) {
  std::string comment = run.admin_comment;
  if (!holds_js1(comment) && !lookup.options.database.empty()) {
    const auto database = open_mysql(lookup.options.database);
    const auto stored = database ? read_from_jobstats_tables(**database, run) : database.error();
    lookup.debug(stored ? "read Jobstats' database" : stored.error().message);
    comment = stored.value_or("");
  }
  auto summary = decode_js1(comment);
  lookup.debug(summary ? "using the stored summary" : "nothing usable is stored: " + summary.error().message);
  return summary.value_or({});
}

JobstatsSummary kept_in_ledger(const JobstatsLookup& lookup, const AccountedRun& run) {
  auto ledger = Ledger::open(lookup.ledger, Access::kRead);
  return ledger ? decode_js1(ledger->measurements_of(run.as_job()).value_or({}).jobstats).value_or({})
                : JobstatsSummary{};
}

}  // namespace

Result<JobstatsReport> JobstatsLookup::find(const std::string& id) const {
  auto run = find_run(*this, id);
  if (may_see && !(run && may_see(*run))) return absent("no job that you may see has the id {}", id);
  if (!run) return run.error();
  if (!run->start || run->state == "PENDING") return fail("job {} has not started", id);
  JobstatsReport report{id, *run,
                        std::max(0.0, run->end.value_or(std::floor(to_seconds(now))) - *run->start)};
  JobstatsSummary& summary = report.summary;
  if (!ignores_stored) summary = stored_summary(*this, *run);

  const auto job = find_recording(store, *run);
  auto recorded = !job   ? job.error()
                  : *job ? report_last_attempt(store, **job, rules)
                         : absent("the store has no recording of it");
  debug(recorded ? "found its recording" : recorded.error().message);
  if (recorded) {
    for (const auto& [text, style] : recorded->site_notes) report.recorded_notes.push_back({text, style});
    report.recorded_notes.push_back(
        {fmt::format("{} More: flopwatch report {}", recorded->verdict.headline, id), "normal"});
    if (summary.nodes.empty()) summary = summarise_for_jobstats(recorded->assessment, columns);
  }
  if (summary.nodes.empty() && !ignores_stored) summary = kept_in_ledger(*this, *run);

  if (summary.nodes.empty() && options.prometheus && !options.is_short(report.seconds)) {
    const std::string sluids =
        ask_slurm(sacct_about(run->job_id, cluster, {"-n", "-P", "-X", "-o", "sluid"})).value_or("");
    if (const auto all = words(sluids); !all.empty() && all.back().starts_with('s')) run->sluid = all.back();
    auto asked = ask_jobstats_prometheus(
        options, engine, *run, run->end ? report.seconds : to_seconds(now) - *run->start, columns, debug);
    if (!asked) return asked.error();
    summary = std::move(*asked);
  }
  summary.total_time = fmt::format("{:.0f}", report.seconds);
  set_gpu_count(summary, *run);
  return report;
}

std::string JobstatsLookup::batch_script(const std::string& id) const {
  const auto text = ask_slurm(sacct_about(id, cluster, {"-B"}));
  if (!text) return fmt::format("Slurm did not give it: {}", text.error().message);
  const std::size_t rule = text->starts_with("Batch Script for") ? text->find("-\n") : std::string::npos;
  return rule == std::string::npos ? *text : text->substr(rule + 2);
}

}  // namespace fw
