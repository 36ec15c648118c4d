#pragma once

#include <memory>
#include <string>

#include "operate/slurm_options.h"
#include "store/ledger/ledger.h"

namespace fw {

// Stores summaries where Jobstats' readers look for them.
class SummaryPublisher {
 public:
  // With `slurm_database`, AdminComment is set there, and not through sacctmgr.
  SummaryPublisher(const JobstatsOptions& options, std::string slurm_database, Ledger& ledger)
      : options_(options), slurm_database_(std::move(slurm_database)), ledger_(ledger) {}

  // Returns whether it wrote anything: text that is already in AdminComment stays.
  Result<bool> publish(const AccountedRun& run, const std::string& comment);

 private:
  Result<bool> set_admin_comment(const AccountedRun& run, const std::string& comment);
  Result<void> check_sacctmgr(const AccountedRun& run);

  const JobstatsOptions& options_;
  std::string slurm_database_;
  Ledger& ledger_;
  std::unique_ptr<Database> jobstats_, slurm_;
  std::string sacctmgr_release_;
};

}  // namespace fw
