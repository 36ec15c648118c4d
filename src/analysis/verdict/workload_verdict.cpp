#include "analysis/verdict/workload_verdict.h"

#include <algorithm>

#include "analysis/verdict/lost_time_explanations.h"
#include "analysis/workload/flight_records.h"
#include "core/base/text.h"

namespace fw {
namespace {

Verdict judge_profile(const Profile& profile) {
  constexpr double kMuch = 0.3, kMostlyTiny = 0.5;
  if (profile.kernel_count == 0)
    return {"unknown",
            "No verdict: the profile holds no work of a GPU.",
            {},
            {"If there was some, profile with ProfilerActivity.CUDA."}};
  Verdict verdict{"unknown", "No verdict: the profile has totals, and no timeline."};
  if (profile.idle) {
    const double exposed = profile.communication.value_or(0) * (1 - profile.overlap.value_or(0));
    if (*profile.idle >= std::max(kMuch, exposed)) {
      verdict = {"starved",
                 fmt::format("Starved: the GPU was idle for {} of the trace.", percent(*profile.idle)),
                 {},
                 {{"Look at the host in the gaps: the loader, synchronisation, or start-up. Profiling slows "
                   "the host too.",
                   speedup_without(*profile.idle)}}};
    } else if (exposed >= kMuch) {
      verdict = {"communication",
                 fmt::format("Communication-bound: for {} of the trace the GPU only communicated.",
                             percent(exposed)),
                 {},
                 {{"Overlap it with compute, exchange less, or find the rank that the others wait for.",
                   speedup_without(exposed)}},
                 VerdictCause::kCommunication};
    } else {
      verdict = {"busy", fmt::format("Busy: the GPU computed for {} of the trace.",
                                     percent(profile.compute.value_or(0)))};
    }
  }
  if (profile.tiny_kernels >= kMostlyTiny)
    verdict.advice.push_back(fmt::format(
        "{} of the kernels are shorter than their launch. Fuse them (torch.compile), or use CUDA graphs.",
        percent(*profile.tiny_kernels)));
  return verdict;
}

Verdict judge_steps(const Training& training) {
  std::vector<std::string> figures;
  if (training.step_seconds)
    figures.push_back(short_seconds(*training.step_seconds) +
                      (training.producer.ends_with("epochs") ? " an epoch" : " a step"));
  if (training.mfu) figures.push_back(percent(training.mfu->value) + " MFU");
  return {"unknown",
          figures.empty() ? "No verdict: the log has no readings of the GPUs."
                          : fmt::format("Training ran at {}.", join(figures, " and ")),
          {},
          {"To learn what limits it, give a GPU log too, or record it with flopwatch run -- COMMAND."}};
}

Verdict judge_collectives(const std::vector<Collective>& all) {
  const auto fastest = std::max_element(all.begin(), all.end(), [](const Collective& a, const Collective& b) {
    return a.bus_bandwidth < b.bus_bandwidth;
  });
  if (!fastest->bus_bandwidth) return {"unknown", "No verdict: no collective finished."};
  const auto share = fastest->share_of_link();
  Verdict verdict{
      "unknown",
      fmt::format("Bus bandwidth reached {} ({}){}.", byte_rate(*fastest->bus_bandwidth), fastest->operation,
                  share ? fmt::format(", {} of the link's rate", percent(*share)) : "")};
  if (!fastest->link_rate && fastest->nodes > 1.0)
    verdict.advice.emplace_back("To compare it with the network, give one node's rate: --link-rate 400G.");
  return verdict;
}

}  // namespace

std::optional<Verdict> judge_workload(const JobAssessment& job, const Thresholds& limits) {
  const Workload& workload = job.workload;
  if (!job.gpus.empty() || !job.workers.empty() || !job.job.from_log) return std::nullopt;
  if (!workload.timeouts.empty() || !find_collective_stall(workload.flight_records).waiting.empty())
    return Verdict{.state = "hung",
                   .headline = "Hung: ranks waited in a collective that never finished.",
                   .cause = VerdictCause::kHang};
  if (workload.profile) return judge_profile(*workload.profile);
  if (workload.training && workload.training->between_steps >= 2 * limits.data_wait)
    return explain_time_between_steps(*workload.training->between_steps);
  if (workload.training) return judge_steps(*workload.training);
  if (!workload.collectives.empty()) return judge_collectives(workload.collectives);
  if (!workload.flight_records.empty())
    return Verdict{"unknown", "No rank was waiting in a collective when these dumps were made."};
  if (workload.nccl)
    return Verdict{"unknown", "No verdict: NCCL's debug lines show how ranks are connected, and no times."};
  if (job.was_oom_killed()) return std::nullopt;
  return Verdict{"unknown", "No verdict: the log has no steps, and no readings over time."};
}

}  // namespace fw
