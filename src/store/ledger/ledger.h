#pragma once

#include "core/job/accounting.h"
#include "store/ledger/database.h"
#include "store/store.h"

namespace fw {

// What stays of a recorded job when its series are gone.
struct MeasuredJob {
  Job job;  // With its summary.
  std::optional<double> gpu_energy, cpu_seconds, memory_peak;
  std::string jobstats;  // The value for AdminComment.
};

struct MeasuredRun {
  AccountedRun run;
  std::string id_in_store, jobstats;
};

// What the ledger has of a job's recording, which may be gone.
struct KeptMeasurements {
  std::string verdict, headline, jobstats;
};

// A row for each attempt that Slurm knows, and one for each job that was measured: docs/ledger.md.
class Ledger {
 public:
  static Result<Ledger> open(const std::string& address, Access access);

  // The same run again changes nothing. What it lacks stays as it was, and a run that has ended stays ended.
  // Rows are held back until there are many, or until `commit`.
  Result<void> add(const AccountedRun& run);
  Result<void> commit();
  Result<void> put(const MeasuredJob& measured);

  // Newest first, from before the job `after`. Callers apply the filter again: its names match loosely here.
  Result<std::vector<AccountedRun>> jobs(const JobFilter& filter, std::size_t limit,
                                         const std::optional<Job>& after);
  // Slurm's record of a recorded job's latest launch. Empty too where the ledger cannot be read.
  std::optional<Job> accounting_of(const Job& recorded);
  Result<void> visit_runs_ended_in(TimeRange range, const std::function<void(const AccountedRun&)>& visit);
  // The verdict and figures of a job whose recording is gone. Empty if it had none.
  Result<KeptMeasurements> measurements_of(const Job& job);
  // Jobs that ended since then, by Slurm's word and ours, and whose last attempt has no summary stored for
  // others.
  Result<std::vector<MeasuredRun>> unpublished(Millis since);
  Result<void> mark_published(const MeasuredRun& measured);

  // Empty if it was never set.
  Result<std::string> progress(const std::string& name);
  Result<void> set_progress(const std::string& name, const std::string& value);

  Database& database() { return *database_; }

 private:
  Result<void> write_held();
  std::string selected_run(const std::string& table = "") const;

  std::unique_ptr<Database> database_;
  std::vector<SqlRow> held_;
  std::size_t held_bytes_ = 0;
  TimeRange held_ends_{kForever, -kForever};  // In seconds.
  bool has_memory_total_ = false;             // A reader may come before the first writer of this release.
};

}  // namespace fw
