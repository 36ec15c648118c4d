#pragma once

#include "core/base/names.h"
#include "core/job/job.h"
#include "core/job/usage.h"

// What `usage` reads from the two sides of the ledger.
namespace fw {

// The part of `whole` that lies in `part`.
inline double share_in(TimeRange part, TimeRange whole) {
  return whole.length() > 0 ? static_cast<double>(whole.overlap(part)) / static_cast<double>(whole.length())
                            : 0;
}

// What both tables say of a job.
struct JobNames {
  Names::Id name = 0, user = 0, account = 0, partition = 0, nodes = 0, qos = 0;
};

struct RecordedUse : JobNames {
  std::string_view id;    // Kept by the names.
  std::uint64_t key = 0;  // The hash of its id in Slurm, else of its own.
  Names::Id device = 0;
  std::optional<double> share = 1;
  TimeRange time, last_attempt;
  GpuTime gpu;
  std::vector<UsageSlice> slices;  // Only where `gpu` alone would not do.
  Names::Id patterns = 0, cause = 0;
  std::optional<float> productive_share;  // Empty where no steps were logged.
  AttemptEnd end = AttemptEnd::kAsMeant;
  bool is_simulated = false, is_pod = false, has_ended = false;
  bool is_multiplied_by_share = false;  // Release 0.1.0 kept the time on shards so.
  bool is_accounted = false;            // For the caller to mark.

  GpuTime during(TimeRange range) const {
    GpuTime sum;
    if (slices.empty()) sum.add(gpu, share_in(range, time));
    for (const UsageSlice& slice : slices) {
      if (slice.time.meets(range)) sum.add(slice.gpu, share_in(range, slice.time));
    }
    return sum;
  }
};

// An attempt, as Slurm accounted it. Its texts last only for the visit.
struct AllocatedUse : JobNames {
  std::string_view id, state, tres, utilizations;
  JobState outcome = JobState::kRunning;
  TimeRange time;
  double seconds = 0, gpus = 0, node_count = 0, cpus = 0, cpu_seconds = 0, time_limit = 0, node_joules = 0;
  bool is_runaway = false;
};

}  // namespace fw
