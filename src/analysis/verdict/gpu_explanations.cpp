#include "analysis/verdict/gpu_explanations.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "analysis/gpu/kernel_load.h"
#include "analysis/verdict/next_measurement.h"
#include "analysis/verdict/starvation.h"
#include "core/base/text.h"
#include "core/hardware/gpu_flags.h"
#include "core/hardware/unified_memory.h"

namespace fw {
namespace {

std::string watts(double value) { return format_value(value, Unit::kWatts); }

bool runs_on_fp32_units(const GpuActivity& gpu) {
  return gpu.fp32 >= 0.2 && gpu.tensor && *gpu.tensor < 0.05;
}

Advice advice_on(VerdictCause cause, std::string text, std::optional<double> max_speedup = {}) {
  Advice advice(std::move(text), max_speedup);
  advice.cause = cause;
  return advice;
}

// It asks for no change, and so gains nothing.
Advice reassurance(std::string text) { return advice_on(VerdictCause::kNone, std::move(text), 1.0); }

// If the state's time shrank to what `unit`, whose work stays the same, needs of it. A unit that hardly works
// is not what would limit next, and bounds nothing.
std::optional<double> speedup_until_full(const GpuCase& facts, std::optional<double> unit) {
  constexpr double kHardlyWorks = 0.05;
  return unit >= kHardlyWorks ? speedup_without(facts.share_of_run * (1 - *unit)) : std::nullopt;
}

// Halving the values halves the bytes at best, and the pauses between kernels stay.
Advice mixed_precision(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  const double pauses = 1 - gpu.kernel_share().value_or(1);
  return {"Mixed precision is not engaged. For deep learning, try bf16 autocast, or allow TF32.",
          speedup_until_full(facts, pauses + gpu.dram.value_or(0) / 2)};
}

const char* how_to_see_stacks(const GpuCase& facts) {
  return facts.from_log ? "Record the job with flopwatch run -- COMMAND to see where Python is then."
                        : "flopwatch stacks JOB shows where Python is then.";
}

// "GPU utilization averaged 34%, SM activity 20% and power 210 W of 700 W"
std::string list_figures(const GpuActivity& activity) {
  std::vector<std::pair<std::string, std::string>> figures;
  const auto add = [&](std::string_view name, std::optional<double> ratio) {
    if (ratio) figures.emplace_back(name, percent(*ratio));
  };
  add("GPU utilization", activity.kernel_share());
  add("SM activity", activity.sm);
  add(activity.busiest_pipe_name(), activity.busiest_pipe());
  add(activity.dram ? "memory bandwidth" : "memory activity",
      activity.dram ? activity.dram : activity.memory_busy);
  if (activity.power) {
    std::string power = watts(*activity.power);
    if (activity.full_power()) power += " of " + watts(*activity.full_power());
    if (activity.full_power() && !activity.power_limit)
      power += " (this model's default limit, since none was recorded)";
    figures.emplace_back("power", power);
  }
  std::string text;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    if (i > 0) text += i + 1 == figures.size() ? " and " : ", ";
    text += fmt::format("{}{} {}", figures[i].first, i == 0 ? " averaged" : "", figures[i].second);
  }
  return text;
}

Advice advice_for_idleness(const GpuCase& facts, bool holds_memory) {
  if (facts.kind == job_kind::kServing || facts.kind == job_kind::kInteractive)
    return fmt::format("Release the GPU when it is not needed, or use {}.", facts.smaller_gpu());
  if (facts.when_working)
    return {fmt::format("The GPU gets work only now and then. Shorten what the job does in between, overlap "
                        "it with the GPU's work, or run it without a GPU. {}",
                        how_to_see_stacks(facts)),
            speedup_without(facts.share_of_run)};
  if (holds_memory)
    return fmt::format(
        "Something is loaded but not running. Look for a long phase on the CPU, a wait, or a session left "
        "open. {}",
        how_to_see_stacks(facts));
  return fmt::format("Check that the program finds and uses the GPU{}, or run this part without one.",
                     facts.is_nvidia ? " (torch.cuda.is_available(), .to(\"cuda\"))" : "");
}

Verdict explain_idle(const GpuCase& facts) {
  constexpr double kEmptyContext = 256 * kMiB;
  const GpuActivity& gpu = facts.activity;
  const bool trickles = gpu.kernel_share() >= 0.005, holds_memory = gpu.memory_used > kEmptyContext;
  Verdict verdict{
      "",
      fmt::format("Idle: {} did {}nothing for {}.", facts.gpus, trickles ? "next to " : "", facts.share),
      {trickles ? describe_activity(gpu) : "No sample in that time shows a kernel or a transfer."},
      {advice_for_idleness(facts, holds_memory)}};
  if (gpu.memory_used)
    verdict.evidence.push_back(
        holds_memory ? fmt::format("{} of memory per GPU stayed allocated.", byte_size(*gpu.memory_used))
                     : "No GPU memory was in use.");
  if (facts.when_working)
    verdict.evidence.push_back(fmt::format("When there was work, it was {}: {}.",
                                           state_in_words(*facts.when_working),
                                           list_figures(facts.while_working)));
  return verdict;
}

Verdict explain_hung(const GpuCase& facts) {
  return {"",
          fmt::format("Suspected hang: {} looked busy but did no work for {}.", facts.gpus, facts.share),
          {describe_activity(facts.activity),
           "A collective waiting for a rank looks like this. So does a kernel that spins on purpose."},
          {advice_on(VerdictCause::kHang,
                     fmt::format("Find the rank that differs, often one whose GPU is idle. {} and "
                                 "NCCL_DEBUG=INFO show where each rank waits.",
                                 facts.from_log ? "flopwatch run -- COMMAND" : "flopwatch stacks JOB"))}};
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
  const auto gain = gpu.sm_clock && facts.free_clock > gpu.sm_clock
                        ? speedup_without(facts.share_of_run * (1 - *gpu.sm_clock / *facts.free_clock))
                        : std::nullopt;
  return {"",
          fmt::format("Throttled: the hardware slowed {} for {}.", facts.gpus, facts.share),
          {evidence},
          {advice_on(VerdictCause::kHardware,
                     "This is the machine's cooling or power supply, not your code. Tell its administrators, "
                     "and try another node.",
                     gain)}};
}

Verdict explain_memory(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  const KernelLoad load = kernel_load(gpu, facts.limits);
  const bool is_sure = gpu.dram || load.memory >= facts.limits.memory_busy;
  Verdict verdict{
      "",
      fmt::format("{}: memory bandwidth limited {} for {}.",
                  is_sure ? "Memory-bound" : "Probably memory-bound", facts.gpus, facts.share),
      {describe_activity(gpu)},
      {reassurance("This is normal for LLM decoding and many simulations, and is not waste."),
       {"To go faster, move fewer bytes for the same arithmetic: fuse kernels (torch.compile), store weights "
        "in smaller types, or use larger batches.",
        speedup_until_full(facts, gpu.busiest_pipe())}}};
  if (is_below(load.running, facts.limits.saturated_utilization))
    verdict.evidence.push_back(fmt::format("While a kernel ran, {} was {}.",
                                           gpu.dram ? "memory bandwidth" : "memory activity",
                                           percent(load.dram.value_or(load.memory.value_or(0)))));
  if (!is_sure) verdict.evidence.emplace_back("The power was too low for arithmetic to be the limit.");
  verdict.evidence.emplace_back(
      gpu.dram
          ? "Memory bandwidth tops out near 80% in practice."
          : "Memory activity is the share of time that memory was in use, a coarse stand-in for bandwidth.");
  return verdict;
}

Verdict explain_compute(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  const KernelLoad load = kernel_load(gpu, facts.limits);
  const Advice well_used = reassurance(
      "The hardware is well used. More speed has to come from less arithmetic, lower precision or more "
      "GPUs.");
  if (!load.pipes_tell) {
    return {"",
            fmt::format(
                "Probably compute-bound: {} {} for {}.", facts.gpus,
                load.at_power_limit ? "ran at the power limit" : "drew much power with little memory traffic",
                facts.share),
            {describe_activity(gpu)},
            {well_used}};
  }
  Verdict verdict{"",
                  fmt::format("Compute-bound: the {} limited {} for {}.", gpu.busiest_pipe_name(), facts.gpus,
                              facts.share),
                  {describe_activity(gpu)},
                  {runs_on_fp32_units(gpu) ? mixed_precision(facts) : well_used}};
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
  // The arithmetic stays, however little is exchanged. Memory traffic is partly the exchange's own.
  const auto gain = speedup_until_full(facts, gpu.busiest_pipe());
  if (over_pcie && std::min(gpu.pcie_rx, gpu.pcie_tx) >= facts.limits.communication_rate / 2) {
    verdict.advice.push_back(
        advice_on(VerdictCause::kCommunication,
                  "Traffic runs both ways over PCIe. If these GPUs have NVLink, find out why it is not used: "
                  "nvidia-smi topo -m, NCCL_P2P_DISABLE.",
                  gain));
  }
  verdict.advice.push_back(
      advice_on(VerdictCause::kCommunication,
                "Exchange less: prefer data or pipeline parallelism to tensor parallelism, accumulate "
                "gradients, or use fewer GPUs.",
                gain));
  return verdict;
}

Verdict explain_underfilled(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  // Larger kernels also work each SM harder, so the idle SMs alone are no bound.
  Verdict verdict{
      "",
      fmt::format("{}: kernels left most of {} empty for {}.",
                  gpu.sm ? "Underfilled" : "Probably underfilled", facts.gpus, facts.share),
      {describe_activity(gpu)},
      {{fmt::format("Give each kernel more work: larger batches, fused kernels (torch.compile) or "
                    "CUDA graphs. If the work is small, {} would do.",
                    facts.smaller_gpu()),
        speedup_until_full(facts, gpu.busiest_pipe())}}};
  if (gpu.fill()) {
    verdict.evidence.push_back(
        fmt::format("While a kernel ran, it kept {} of the SMs busy.", percent(*gpu.fill())));
  } else {
    verdict.evidence.emplace_back(
        gpu.sm
            ? "Utilization was not recorded, so pauses between kernels would look the same."
            : "Kernels hardly paused, yet drew little power and left the memory resting. Waiting for a GPU "
              "that was not recorded would look the same.");
  }
  return verdict;
}

// What it may be, and how to tell, is added with the candidates.
Verdict explain_busy(const GpuCase& facts) {
  constexpr double kFaint = 0.1;
  const GpuActivity& gpu = facts.activity;
  const bool has_counters = gpu.dram && gpu.busiest_pipe() && (gpu.tensor || gpu.kernel_share() || gpu.sm);
  Verdict verdict{
      "",
      fmt::format("Busy: {} worked for {}, {}.", facts.gpus, facts.share,
                  has_counters ? "with no single limit in sight" : "and these readings cannot tell how well"),
      {describe_activity(gpu)}};
  if (!has_counters) return verdict;
  if (std::max(memory_load(gpu), compute_load(gpu)) >= kFaint) {
    verdict.evidence.push_back(memory_load(gpu) > compute_load(gpu)
                                   ? "It leans towards memory bandwidth."
                                   : fmt::format("It leans towards the {}.", gpu.busiest_pipe_name()));
  }
  verdict.advice.push_back(
      runs_on_fp32_units(gpu)
          ? mixed_precision(facts)
          : Advice("Neither memory nor arithmetic is saturated. Try larger batches or fused kernels.",
                   speedup_until_full(facts, gpu.busiest_pipe())));
  return verdict;
}

}  // namespace

GpuActivity activity_in(const JobAssessment& job, GpuState state) {
  std::vector<std::pair<GpuActivity, Millis>> parts;
  for (const GpuAssessment* gpu : job.working_gpus()) {
    // A GPU without utilization has readings, and no time in any state.
    if (const auto found = gpu->activity_by_state.find(state); found != gpu->activity_by_state.end())
      parts.emplace_back(found->second, std::max<Millis>(1, gpu->timeline.time_by_state()[state]));
  }
  return mean_activity(parts);
}

std::optional<GpuState> state_when_working(const JobAssessment& job) {
  std::map<GpuState, Millis> times = job_time_by_state(job);
  for (const GpuState state : {GpuState::kIdle, GpuState::kHung, GpuState::kUnknown}) times.erase(state);
  return times.empty() ? std::nullopt : std::optional(leading_state(times));
}

std::string_view state_in_words(GpuState state) {
  switch (state) {
    case GpuState::kMemory: return "memory-bound";
    case GpuState::kCompute: return "compute-bound";
    case GpuState::kCommunication: return "communication-bound";
    default: return state_name(state);
  }
}

void add_job_facts(const JobAssessment& job, GpuState state, GpuCase& facts) {
  TimeSpent spent = job_time_spent(job);
  facts.has_unified_memory = std::ranges::any_of(job.gpus, has_unified_memory, &GpuAssessment::inventory);
  if (spent.total() > 0 && !job.is_snapshot()) facts.share_of_run = spent.share_of(spent.by_state[state]);
  facts.when_working = state_when_working(job);
  if (facts.when_working) facts.while_working = activity_in(job, *facts.when_working);
  for (const GpuAssessment* gpu : job.working_gpus()) {
    for (const auto& [other, activity] : gpu->activity_by_state) {
      if (other != GpuState::kThrottled && other != GpuState::kIdle)
        facts.free_clock = std::max(facts.free_clock, activity.sm_clock);
    }
  }
}

std::string describe_activity(const GpuActivity& activity) {
  return fmt::format("In that time {}.", list_figures(activity));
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
    const GpuActivity gpu = activity_in(job, GpuState::kUnknown);
    Verdict verdict{"",
                    "No verdict: the log does not show whether kernels ran.",
                    {"It has no utilization or SM activity for this time."},
                    {"Log utilization too: " + logging_command(job.vendor())}};
    if (gpu.power_share()) verdict.evidence.push_back(describe_activity(gpu));
    return verdict;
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
