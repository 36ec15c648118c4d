#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analysis/verdict/verdict.h"

namespace fw {

// The facts behind a verdict: means over the time that was spent in its state.
struct GpuCase {
  std::string gpus;   // "the GPU" or "the GPUs".
  std::string share;  // "61% of the run".
  GpuActivity activity;
  std::optional<HostLoad> host;
  std::string kind;
  bool from_log = false;
  Thresholds limits;
  bool is_nvidia = true;
  bool has_unified_memory = false;
  double share_of_run = 0;
  std::optional<GpuState> when_working;
  GpuActivity while_working;         // In that state.
  std::optional<double> free_clock;  // The highest mean SM clock of any GPU while it was not throttled.

  const char* smaller_gpu() const {
    // It is part of the processor, so there is no smaller one to ask for, and no slice.
    if (has_unified_memory) return "a shared GPU";
    return is_nvidia ? "a smaller GPU, a MIG slice or a shared GPU" : "a smaller or shared GPU";
  }
};

// Fills in the case from `has_unified_memory` on.
void add_job_facts(const JobAssessment& job, GpuState state, GpuCase& facts);

// The working GPUs' means over their time in `state`.
GpuActivity activity_in(const JobAssessment& job, GpuState state);
// The leading state of the time in which they worked, if they did.
std::optional<GpuState> state_when_working(const JobAssessment& job);
// "compute-bound", "starved".
std::string_view state_in_words(GpuState state);

Verdict explain(GpuState state, const GpuCase& facts);
Verdict explain_unknown(const JobAssessment& job);
// For what those two give, which holds no name.
Verdict in_words_of(const Vendor& vendor, Verdict verdict);

// "In that time GPU utilization averaged 34%, SM activity 20% and power 210 W of 700 W."
std::string describe_activity(const GpuActivity& activity);

}  // namespace fw
