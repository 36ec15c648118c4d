#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/rules/site.h"
#include "core/job/accounting.h"
#include "core/job/jobstats.h"

namespace fw {

// The settings under [jobstats] that shape its report. Shares are in percent, as they are in Jobstats.
struct JobstatsRules {
  double sampling_period = 30, min_runtime_seconds = 300, max_jobname_len = 64;
  double gpu_util_red = 15, gpu_util_black = 25, cpu_util_red = 65, cpu_util_black = 80;
  double time_efficiency_red = 10, time_efficiency_black = 60, min_memory_usage = 70;
  bool notes = false;  // Like those that Jobstats comes with.
};

// What was used of what was allocated, over all nodes.
struct JobstatsShare {
  // The numbers are those that Jobstats prints.
  enum Fault { kNone = 0, kMissing = 1, kOverFull = 2, kNothingAllocated = 3 };

  Fault fault = kNone;
  double used = 0, allocated = 0;

  double percent() const { return 100 * used / allocated; }
};

struct JobstatsNote {
  std::string text, style;
};

// The answer behind `jobstats`.
struct JobstatsReport {
  std::string typed_id;
  AccountedRun run;
  double seconds = 0;
  JobstatsSummary summary;
  std::vector<JobstatsNote> recorded_notes;  // What its recording has to say, if there is one.
  std::optional<std::string> script;

  // `complete` works these out.
  JobstatsShare cpu, memory, gpu, gpu_memory;
  std::vector<SiteColumn> columns;  // That the summary has.
  std::vector<JobstatsNote> notes;
  bool wastes_time_limit = false;

  bool has_gpus() const { return run.gpus > 0.0; }
  bool has_fault() const { return cpu.fault || memory.fault || gpu.fault || gpu_memory.fault; }
  void complete(const Rules& rules, const JobstatsRules& limits);
};

}  // namespace fw
