#include "analysis/verdict/starvation.h"

#include <cmath>

#include "analysis/host/host_limit.h"

namespace fw {
namespace {

std::string how_many_cores(const GpuCase& facts) {
  const auto cores = cores_to_keep_up(*facts.host, facts.activity);
  return cores ? fmt::format(": about {:.0f} cores would keep up (an estimate).", *cores)
               : ", and make each sample cheaper to prepare.";
}

Advice advice_for(HostLimit limit, const GpuCase& facts) {
  switch (limit) {
    case HostLimit::kCpuQuota:
      return "Raise the CPU limit, or run no more workers and threads than it allows" + how_many_cores(facts);
    case HostLimit::kAllCores: return "Try more cores and data-loader workers" + how_many_cores(facts);
    case HostLimit::kIo:
      if (mostly_writes(*facts.host)) return kAdviceOnWrites;
      return "Copy the data to a local disk first, pack small files into shards, and prefetch with more "
             "loader workers.";
    case HostLimit::kOneProcess:
      return "Move data preparation into loader workers (num_workers). If it is already there, launching "
             "kernels is the limit: try larger batches, torch.compile or CUDA graphs.";
    case HostLimit::kOtherPrograms:
      return "Other programs compete for these cores, or the job's threads are pinned to too few. Reserve "
             "cores, and check the binding.";
    case HostLimit::kNone: break;
  }
  return guess(
      "The host was not busy either, so it waited for something else: the network, another rank, a lock "
      "or a sleep. A profiler shows what: see flopwatch guide profilers.");
}

}  // namespace

std::optional<double> cores_to_keep_up(const HostLoad& host, const GpuActivity& gpu) {
  constexpr double kWellFed = 0.95, kTooFarToScale = 0.15;
  const double utilization = gpu.kernel_share().value_or(0);
  return utilization < kTooFarToScale ? std::nullopt
                                      : std::optional(std::ceil(*host.cores * kWellFed / utilization));
}

Verdict explain_starvation(const GpuCase& facts) {
  const GpuActivity& gpu = facts.activity;
  if (facts.kind == job_kind::kServing || facts.kind == job_kind::kInteractive) {
    return {"",
            fmt::format("Lightly loaded: {} had little to do for {}.", facts.gpus, facts.share),
            {describe_activity(gpu)},
            {fmt::format("If this load is usual, {} would do.", facts.smaller_gpu())}};
  }
  const bool host_is_known = facts.host && facts.host->cores;
  const HostLimit limit = host_is_known ? find_host_limit(*facts.host, facts.limits) : HostLimit::kNone;
  const bool only_copies =
      gpu.kernel_share() < facts.limits.idle_utilization && gpu.pcie() >= facts.limits.transfer_rate;
  const bool copies = only_copies || gpu.pcie() >= facts.limits.host_copy_rate;
  Verdict verdict{
      "",
      fmt::format("Starved: {} {} for {}.", facts.gpus,
                  limit != HostLimit::kNone || copies ? "waited for the host" : "ran short of work",
                  facts.share),
      {describe_activity(gpu)}};
  if (host_is_known) verdict.evidence.push_back(describe_host_limit(limit, *facts.host));
  if (host_is_known && (limit != HostLimit::kNone || !copies))
    verdict.advice.push_back(advice_for(limit, facts));
  if (copies) {
    verdict.evidence.push_back(fmt::format(
        "PCIe carried {} per GPU: data was being copied to or from the host.", byte_rate(*gpu.pcie())));
    verdict.advice.emplace_back(
        "Copy less, or hide the copies: keep weights and data on the GPU instead of offloading them, and use "
        "pinned memory with non_blocking=True.");
  }
  if (!host_is_known) {
    if (!copies)
      verdict.evidence.emplace_back(
          "The cause is unknown, since there are no figures for the host. In training it is usually the data "
          "loader; a server may just be lightly loaded.");
    verdict.advice.push_back(
        guess("Run the job as flopwatch run -- COMMAND to see what it waits for, and on which line."));
  }
  return verdict;
}

}  // namespace fw
