#pragma once

#include <functional>
#include <string>

#include "features/jobstats/slurm_options.h"
#include "store/prometheus/options.h"
#include "store/store.h"

namespace fw {

// Finds a job's summary wherever a site may have it.
struct JobstatsLookup {
  Store& store;
  std::string ledger, cluster;
  const Rules& rules;
  const JobstatsOptions& options;
  std::vector<SiteColumn> columns;  // For a summary that is made now.
  bool ignores_stored = false;
  Millis now = 0;
  MessageCallback debug;
  EngineOptions engine;  // The settings under [prometheus].
  // Where not everyone's job may be shown. Another's is then as one that never ran.
  std::function<bool(const AccountedRun&)> may_see;

  // The summary has no nodes if there is none. The report is not yet complete.
  Result<JobstatsReport> find(const std::string& id) const;
  // Or the reason that there is none.
  std::string batch_script(const std::string& id) const;
};

}  // namespace fw
