#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/rules/site.h"
#include "core/hardware/health.h"
#include "query/report/report.h"
#include "store/ledger/ledger.h"
#include "store/ledger/taken_recordings.h"

namespace fw {

// Measures recorded jobs, and writes their rows to the ledger. One job's error holds up no other: only the
// ledger's own is returned.
class JobIntake {
 public:
  struct Failure {
    Job job;
    std::string cause;
  };

  JobIntake(Ledger& ledger, const TakenRecordings& taken, const Rules& rules, Millis now)
      : ledger_(ledger), taken_(taken), rules_(rules), stamp_(rules.summary_stamp()), now_(now) {}

  using Write = std::function<Result<void>()>;
  // What one job adds to the ledger.
  struct Rows {
    Job job;
    std::vector<Write> writes;
    std::vector<NodeEvent> events;
    bool is_measured = false;  // For good, since it no longer runs.
    Result<void> outcome;      // After an error, the rest has what could be measured.
  };

  // With a `key`, the job is noted as taken once nothing more is to come of it. Of an endless job, the days
  // before `from` stay as they are; without it, those that were taken. Several threads may call it at once.
  Rows rows_of(Store& store, const Job& job, std::optional<TakenRecordings::Key> key,
               std::optional<Millis> from);
  // They are held back until there are many: a commit takes longer than measuring a job, and no lock is held
  // while one is read.
  Result<void> take(Rows rows);
  // Writes what is held back.
  Result<void> finish();

  static constexpr std::size_t kJobsAtOnce = 200;
  std::int64_t measured = 0;
  std::vector<Failure> failures;

 private:
  Result<void> measure(Store& store, Job job, Rows& rows, std::optional<Millis> from);
  Result<void> measure_days(Store& store, const Job& job, Rows& rows, std::optional<Millis> from);
  std::optional<Job> accounting_of(const Job& job);
  Write note_as_taken(TakenRecordings::Key key, const Job& job);
  Result<void> write(std::span<const Rows> jobs);

  Ledger& ledger_;
  const TakenRecordings& taken_;
  const Rules& rules_;
  std::string stamp_;
  Millis now_;
  std::mutex reading_ledger_;
  std::vector<NodeEvent> events_;
  std::vector<Rows> held_;
};

}  // namespace fw
