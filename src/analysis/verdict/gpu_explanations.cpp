#include "analysis/verdict/gpu_explanations.h"

#include "analysis/verdict/starvation.h"
#include "core/base/text.h"
#include "core/hardware/gpu_flags.h"

namespace fw {
namespace {

constexpr const char* kHowToGetCounters =
    "Profiling counters would tell more: flopwatch run reads them on data-centre cards from Hopper on, "
    "and on earlier ones with --dcgm-exporter URL.";

std::string watts(double value) { return format_value(value, Unit::kWatts); }

bool runs_on_fp32_units(const GpuActivity& gpu) {
  return gpu.fp32 >= 0.2 && gpu.tensor && *gpu.tensor < 0.05;
}

constexpr const char* kMixedPrecision =
    "Mixed precision is not engaged. For deep learning, try bf16 autocast, or allow TF32.";

Verdict explain_idle(const GpuCase& facts) {
  constexpr double kEmptyContext = 256 * kMiB;
  const GpuActivity& gpu = facts.activity;
  const bool trickles = gpu.kernel_share() >= 0.005;
  Verdict verdict{
      "",
      fmt::format("Idle: {} did {}nothing for {}.", facts.gpus, trickles ? "next to " : "", facts.share),
      {trickles ? describe_activity(gpu) : "No sample in that time shows a kernel or a transfer."}};
  const bool holds_memory = gpu.memory_used > kEmptyContext;
  if (gpu.memory_used)
    verdict.evidence.push_back(
        holds_memory ? fmt::format("{} of memory per GPU stayed allocated.", byte_size(*gpu.memory_used))
                     : "No GPU memory was in use.");
  if (facts.kind == job_kind::kServing || facts.kind == job_kind::kInteractive) {
    verdict.advice = {fmt::format("Release the GPU when it is not needed, or use {}.", facts.smaller_gpu())};
  } else if (holds_memory) {
    verdict.advice = {
        "Something is loaded but not running. Look for a long phase on the CPU, a wait, or a session left "
        "open; py-spy dump --pid PID shows where Python is."};
  } else {
    verdict.advice = {
        fmt::format("Check that the program finds and uses the GPU{}, or run this part without one.",
                    facts.is_nvidia ? " (torch.cuda.is_available(), .to(\"cuda\"))" : "")};
  }
  return verdict;
}

Verdict explain_hung(const GpuCase& facts) {
  return {"",
          fmt::format("Suspected hang: {} looked busy but did no work for {}.", facts.gpus, facts.share),
          {describe_activity(facts.activity),
           "A collective waiting for a rank looks like this. So does a kernel that spins on purpose."},
          {"Find the rank that differs, often one whose GPU is idle. py-spy dump --pid PID and "
           "NCCL_DEBUG=INFO show where each rank waits."}};
}

Verdict explain_throttled(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  const std::uint64_t faults = gpu.throttle_reasons & throttle::kFaults;
  std::string evidence = fmt::format("Clocks were held down for {} of that time, by: {}.",
                                     percent(gpu.fault_throttled.value_or(0)),
                                     faults ? describe_throttle_reasons(faults) : "heat");
  if (gpu.temperature)
    evidence += fmt::format(" Temperature averaged {}.", format_value(*gpu.temperature, Unit::kCelsius));
  if (gpu.sm_clock)
    evidence += fmt::format(" The SM clock averaged {}.", format_value(*gpu.sm_clock, Unit::kHertz));
  return {"",
          fmt::format("Throttled: the hardware slowed {} for {}.", facts.gpus, facts.share),
          {evidence},
          {"This is the machine's cooling or power supply, not your code. Tell its administrators, and try "
           "another node."}};
}

Verdict explain_memory(const GpuCase& facts) {
  Verdict verdict{"",
                  fmt::format("Memory-bound: memory bandwidth limited {} for {}.", facts.gpus, facts.share),
                  {describe_activity(facts.activity)},
                  {"This is normal for LLM decoding and many simulations, and is not waste.",
                   "To go faster, move fewer bytes: fuse kernels (torch.compile), use smaller data types, or "
                   "larger batches."}};
  verdict.evidence.emplace_back(
      facts.activity.dram
          ? "Memory bandwidth tops out near 80% in practice."
          : "Memory activity is the share of time that memory was in use, a coarse stand-in for bandwidth.");
  return verdict;
}

Verdict explain_compute(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  if (!gpu.busiest_pipe()) {
    return {"",
            fmt::format("Probably compute-bound: {} ran at the power limit for {}.", facts.gpus, facts.share),
            {describe_activity(gpu)},
            {"The hardware is well used. More speed has to come from less arithmetic, lower precision or "
             "more GPUs."}};
  }
  Verdict verdict{"",
                  fmt::format("Compute-bound: the {} limited {} for {}.", gpu.busiest_pipe_name(), facts.gpus,
                              facts.share),
                  {describe_activity(gpu)},
                  {runs_on_fp32_units(gpu) ? kMixedPrecision
                                           : "The hardware is well used. More speed has to come from less "
                                             "arithmetic, lower precision or more GPUs."}};
  if (gpu.power_throttled >= 0.5)
    verdict.evidence.emplace_back("The power cap held clocks back, which is normal at this load.");
  return verdict;
}

Verdict explain_communication(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  const bool over_pcie = gpu.pcie() > gpu.nvlink();
  std::string traffic = over_pcie
                            ? fmt::format("PCIe carried {} per GPU", byte_rate(*gpu.pcie()))
                            : fmt::format("NVLink carried {} per GPU", byte_rate(gpu.nvlink().value_or(0)));
  if (over_pcie && gpu.nvlink())
    traffic += *gpu.nvlink() < facts.limits.transfer_rate
                   ? " while NVLink was silent"
                   : fmt::format(", NVLink {}", byte_rate(*gpu.nvlink()));
  Verdict verdict{
      "",
      fmt::format("Communication-bound: {} mostly exchanged data for {}.", facts.gpus, facts.share),
      {describe_activity(gpu), traffic + ". A kernel that waits for a peer still counts as utilization."}};
  if (over_pcie && std::min(gpu.pcie_rx, gpu.pcie_tx) >= facts.limits.communication_rate / 2) {
    verdict.advice.emplace_back(
        "Traffic runs both ways over PCIe. If these GPUs have NVLink, find out why it is not used: "
        "nvidia-smi topo -m, NCCL_P2P_DISABLE.");
  }
  verdict.advice.emplace_back(
      "Exchange less: prefer data or pipeline parallelism to tensor parallelism, accumulate gradients, or "
      "use fewer GPUs.");
  return verdict;
}

Verdict explain_underfilled(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  Verdict verdict{"",
                  fmt::format("Underfilled: kernels left most of {} empty for {}.", facts.gpus, facts.share),
                  {describe_activity(gpu)},
                  {fmt::format("Give each kernel more work: larger batches, fused kernels (torch.compile) or "
                               "CUDA graphs. If the work is small, {} would do.",
                               facts.smaller_gpu())}};
  verdict.evidence.push_back(
      gpu.fill() ? fmt::format("While a kernel ran, it kept {} of the SMs busy.", percent(*gpu.fill()))
                 : "Utilization was not recorded, so pauses between kernels would look the same.");
  return verdict;
}

Verdict explain_busy(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  Verdict verdict{
      "",
      fmt::format("Busy: {} worked for {}, with no single limit in sight.", facts.gpus, facts.share),
      {describe_activity(gpu)}};
  if (!gpu.dram || !gpu.busiest_pipe() || (!gpu.tensor && !gpu.kernel_share() && !gpu.sm)) {
    verdict.evidence.emplace_back("These readings show that kernels ran, not how well they used the chip.");
    verdict.advice.emplace_back(
        facts.is_nvidia ? kHowToGetCounters : "A profiler would tell more: see flopwatch guide profilers.");
    return verdict;
  }
  constexpr double kFaint = 0.1;
  if (std::max(memory_load(gpu), compute_load(gpu)) >= kFaint) {
    verdict.evidence.push_back(memory_load(gpu) > compute_load(gpu)
                                   ? "It leans towards memory bandwidth."
                                   : fmt::format("It leans towards the {}.", gpu.busiest_pipe_name()));
  }
  verdict.advice.emplace_back(
      runs_on_fp32_units(gpu)
          ? kMixedPrecision
          : "Neither memory nor arithmetic is saturated. Try larger batches or fused kernels; a profiler "
            "(PyTorch's, or nsys) shows which kernels take the time.");
  return verdict;
}

}  // namespace

std::string describe_activity(const GpuActivity& activity) {
  std::vector<std::pair<std::string, std::string>> figures;
  const auto add = [&](std::string_view name, std::optional<double> ratio) {
    if (ratio) figures.emplace_back(name, percent(*ratio));
  };
  add("GPU utilization", activity.kernel_share());
  add("SM activity", activity.sm);
  add(activity.busiest_pipe_name(), activity.busiest_pipe());
  add(activity.dram ? "memory bandwidth" : "memory activity",
      activity.dram ? activity.dram : activity.memory_busy);
  if (activity.power)
    figures.emplace_back("power", watts(*activity.power) +
                                      (activity.power_limit ? " of " + watts(*activity.power_limit) : ""));
  std::string text = "In that time";
  for (std::size_t i = 0; i < figures.size(); ++i) {
    text += fmt::format("{} {}{} {}",
                        i == 0                    ? ""
                        : i + 1 == figures.size() ? " and"
                                                  : ",",
                        figures[i].first, i == 0 ? " averaged" : "", figures[i].second);
  }
  return text + ".";
}

Verdict explain(GpuState state, const GpuCase& facts) {
  switch (state) {
    case GpuState::kIdle: return explain_idle(facts);
    case GpuState::kHung: return explain_hung(facts);
    case GpuState::kThrottled: return explain_throttled(facts);
    case GpuState::kMemory: return explain_memory(facts);
    case GpuState::kCompute: return explain_compute(facts);
    case GpuState::kCommunication: return explain_communication(facts);
    case GpuState::kUnderfilled: return explain_underfilled(facts);
    case GpuState::kStarved: return explain_starvation(facts);
    default: return explain_busy(facts);
  }
}

Verdict in_words_of(const Vendor& vendor, Verdict verdict) {
  verdict.headline = vendor.phrase(verdict.headline);
  for (std::string& text : verdict.evidence) text = vendor.phrase(text);
  for (Advice& advice : verdict.advice) advice.text = vendor.phrase(advice.text);
  return verdict;
}

Verdict explain_unknown(const JobAssessment& job) {
  if (job.job.from_log) {
    return {
        "",
        "No verdict: the log does not show whether kernels ran.",
        {"It has no utilization or SM activity for this time."},
        {job.vendor().is_nvidia() ? "Log utilization too: nvidia-smi "
                                    "--query-gpu=timestamp,index,utilization.gpu,utilization.memory,power."
                                    "draw,power.limit --format=csv -l 1"
                                  : "Log utilization too, or record the job with flopwatch run -- COMMAND."}};
  }
  if (job.range.length() < 2 * job.job.schedule.interval_at(0))
    return {"", "No verdict: the run was too short to judge."};
  const bool sliced = std::any_of(job.gpus.begin(), job.gpus.end(),
                                  [](const GpuAssessment& gpu) { return gpu.labels.contains(label::kMig); });
  return {"",
          "No verdict: the driver gave no utilization for the job's GPUs.",
          {sliced ? "Before Hopper, the driver does not measure the activity of a MIG slice."
                  : "Some drivers do not measure it. If this one failed, a finding says so."},
          {sliced ? "DCGM does: record the job with --dcgm-exporter URL."
                  : "flopwatch doctor says what this machine can measure."}};
}

}  // namespace fw
