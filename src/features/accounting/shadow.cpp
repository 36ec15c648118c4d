#include "features/accounting/shadow.h"

#include "features/accounting/accounting_import.h"
#include "features/jobstats/recorded_attempt.h"
#include "features/jobstats/rules/jobstats_summary.h"
#include "formats/slurm/js1.h"
#include "sources/schedulers/slurm/slurm_tools.h"
#include "store/ledger/jobstats_tables.h"

namespace fw {
namespace {

Result<std::vector<AccountedRun>> ended_runs(const std::vector<std::string>& ids, TimeRange range,
                                             const std::string& cluster, std::vector<std::string>& warnings) {
  std::vector<AccountedRun> runs;
  for (const std::string& id : ids) {
    const auto run = read_accounting_of(id, cluster);
    if (!run) return run.error();
    runs.push_back(*run);
  }
  if (!ids.empty()) return runs;
  const auto fetched = fetch_accounting(
      range, cluster,
      [&](AccountedRun run) {
        if (run.start && run.end && run.state != "REQUEUED") runs.push_back(std::move(run));
        return Result<void>();
      },
      warnings);
  return fetched ? Result(std::move(runs)) : fetched.error();
}

}  // namespace

Result<ShadowComparison> shadow_jobstats(Store& store, const std::vector<std::string>& ids, TimeRange range,
                                         const std::string& cluster, const Rules& rules,
                                         const JobstatsOptions& options, std::vector<std::string>& warnings) {
  const auto runs = ended_runs(ids, range, cluster, warnings);
  if (!runs) return runs.error();
  const auto database = options.database.empty() ? std::unique_ptr<Database>() : open_mysql(options.database);
  if (!database) return database.error();
  ShadowComparison comparison;
  for (const AccountedRun& run : *runs) {
    const auto comment = holds_js1(run.admin_comment) || !*database
                             ? run.admin_comment
                             : read_from_jobstats_tables(**database, run);
    if (!comment) return comment.error();
    const auto theirs = decode_js1(*comment);
    const auto job = theirs ? find_recording(store, run) : std::optional<Job>();
    if (!job) return job.error();
    const auto ours = *job ? report_last_attempt(store, **job, rules) : Error{};
    if (ours) comparison.add(run, *theirs, summarise_for_jobstats(ours->assessment, {}));
    if (!ours) ++(theirs ? comparison.without_recording : comparison.without_summary);
  }
  return comparison;
}

}  // namespace fw
