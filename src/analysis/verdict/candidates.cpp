#include "analysis/verdict/candidates.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "analysis/gpu/exclusions.h"
#include "analysis/verdict/gpu_explanations.h"
#include "analysis/verdict/next_measurement.h"
#include "core/base/text.h"

namespace fw {
namespace {

std::string either_of(std::vector<std::string> names) {
  const std::string last = names.back();
  names.pop_back();
  return names.empty() ? last : join(names, ", ") + " or " + last;
}

// "Not starved or underfilled: the power was too high for a chip that mostly rests."
std::string describe_ruled_out(const std::vector<RuledOut>& ruled_out) {
  std::vector<std::string> sentences, names;
  for (std::size_t i = 0; i < ruled_out.size(); ++i) {
    names.emplace_back(state_in_words(ruled_out[i].state));
    if (i + 1 == ruled_out.size() || ruled_out[i + 1].reason != ruled_out[i].reason)
      sentences.push_back(
          fmt::format("Not {}: {}.", either_of(std::exchange(names, {})), ruled_out[i].reason));
  }
  return join(sentences, " ");
}

void tell_exclusions(const JobAssessment& job, const Exclusions& exclusions, Verdict& verdict) {
  std::vector<std::string> names;
  for (const GpuState state : exclusions.remaining) {
    verdict.candidates.emplace_back(state_name(state));
    names.emplace_back(state_in_words(state));
  }
  if (!exclusions.ruled_out.empty()) verdict.evidence.push_back(describe_ruled_out(exclusions.ruled_out));
  // That anything is possible needs no list.
  if (exclusions.ruled_out.empty() && verdict.state == "unknown") return;
  verdict.evidence.push_back(job.vendor().phrase(
      names.empty() ? "What remains is kernels that wait on the latency of memory, or a mixture of limits."
                    : fmt::format("It may be {}.", either_of(names))));
}

// One GPU's log may be of a job that has more.
bool may_have_peers(const JobAssessment& job) {
  const auto& training = job.workload.training;
  return job.working_gpus().size() > 1 || job.workload.ranks.size() > 1 || job.workload.nccl ||
         (training && training->devices > 1.0);
}

void weigh_steps(const JobAssessment& job, const Thresholds& limits, Exclusions& exclusions) {
  using enum GpuState;
  if (job.ran_to_success() && !job.job.from_log) exclusions.rule_out(kHung, "the job finished");
  const auto& training = job.workload.training;
  if (!training) return;
  // Steps that stopped say nothing of the time since.
  if (training->productive_share > 0.5 || (job.gpus.empty() && training->steps > 1.0)) {
    for (const GpuState state : {kIdle, kHung}) exclusions.rule_out(state, "steps went on");
  }
  // The Tensor Cores were active for at least that share of the time.
  if (training->mfu && training->mfu->value >= limits.compute_pipe_active) {
    for (const GpuState state : {kStarved, kUnderfilled, kCommunication})
      exclusions.rule_out(state, "the MFU was too high for a chip that mostly rests");
  }
}

// A GPU that has no time in any state has means as `busy` if its power shows that it worked.
bool worked_by_power(const GpuAssessment& gpu) {
  return gpu.timeline.spans.empty() && gpu.activity_by_state.contains(GpuState::kBusy);
}

void add_gpu_candidates(const JobAssessment& job, const Thresholds& limits, Verdict& verdict) {
  const bool is_busy = verdict.state == "busy";
  const GpuActivity gpu = activity_in(job, is_busy ? GpuState::kBusy : GpuState::kUnknown);
  Exclusions exclusions = exclusions_of(gpu, may_have_peers(job), limits);
  if (std::ranges::any_of(job.gpus, worked_by_power))
    exclusions.rule_out(GpuState::kIdle, "no chip draws so much power at rest");
  weigh_steps(job, limits, exclusions);
  tell_exclusions(job, exclusions, verdict);
  if (!is_busy) return;
  if (!gpu.memory_busy && !gpu.dram && !gpu.power_share() && !exclusions.leaves(GpuState::kThrottled))
    verdict.evidence.emplace_back(gpu.fault_throttled
                                      ? "A hang would not show in these readings."
                                      : "A hang or throttling would not show in these readings.");
  verdict.advice.emplace_back(next_measurement(job, gpu, exclusions));
}

// A training log, a profile or NCCL's output, or a recording that could not read its GPUs.
void add_unseen_gpu_candidates(const JobAssessment& job, const Thresholds& limits, Verdict& verdict) {
  using enum GpuState;
  Exclusions exclusions{
      .remaining = {kCompute, kMemory, kUnderfilled, kStarved, kCommunication, kIdle, kHung}};
  weigh_steps(job, limits, exclusions);
  if (job.workload.training && job.workload.training->devices == 1.0)
    exclusions.rule_out(kCommunication, "there was one device");
  if (job.workload.profile && verdict.state == "busy") {
    for (const GpuState state : {kIdle, kHung, kStarved, kCommunication})
      exclusions.rule_out(state, "kernels computed for most of the trace");
    verdict.advice.emplace_back("ncu shows what limits the longest kernel: see flopwatch guide ncu.");
  }
  tell_exclusions(job, exclusions, verdict);
}

// The host's limits are tested one by one, so those remain whose reading is missing.
void add_host_candidates(const JobAssessment& job, Verdict& verdict) {
  const auto busiest = std::ranges::max_element(job.workers, {}, &WorkerAssessment::cpu_seconds);
  if (verdict.state == "unknown" || busiest == job.workers.end()) {
    verdict.candidates = {"cpu", "serial", "io", "throttled", "contended", "idle"};
    return;
  }
  const HostLoad& load = busiest->load;
  std::vector<std::string> unmeasured;
  const auto consider = [&](const char* state, std::optional<double> reading, const char* words) {
    if (reading) return;
    verdict.candidates.emplace_back(state);
    unmeasured.emplace_back(words);
  };
  consider("cpu", load.capacity, "run out of cores");
  consider("io", load.io_pressure, "waited for storage");
  consider("contended", load.cpu_pressure, "waited for a core");
  if (!unmeasured.empty())
    verdict.evidence.push_back(fmt::format(
        "It may have {}: that was not measured, and flopwatch doctor says why.", either_of(unmeasured)));
}

}  // namespace

void add_candidates(const JobAssessment& job, const Thresholds& limits, Verdict& verdict) {
  if (const auto state = state_when_working(job)) verdict.when_working = state_name(*state);
  verdict.candidates.clear();
  if (is_one_of(verdict.state, {"busy", "unknown"})) {
    if (!job.gpus.empty()) {
      add_gpu_candidates(job, limits, verdict);
    } else if (job.gpus_were_hidden() || (job.job.from_log && job.workers.empty())) {
      add_unseen_gpu_candidates(job, limits, verdict);
    } else {
      add_host_candidates(job, verdict);
    }
  }
  if (verdict.candidates.empty()) verdict.candidates = {verdict.state};
}

}  // namespace fw
