#include <algorithm>

#include <cmath>
#include "analysis/findings/finding_rules.h"
#include "analysis/gpu/memory_faults.h"
#include "core/base/text.h"

namespace fw {
namespace {

// The GPUs that were ever in `state`, and the longest time that one of them was.
std::pair<std::vector<Labels>, Millis> time_spent(const JobAssessment& job, GpuState state) {
  Millis longest = 0;
  auto gpus = gpus_where(job, [&](const GpuAssessment& gpu) {
    const Millis time = gpu.timeline.time_by_state()[state];
    longest = std::max(longest, time);
    return time > 0;
  });
  return {std::move(gpus), longest};
}

bool had_fault(const GpuAssessment& gpu, const MemoryFault& fault) {
  return fault.shows(fault.flag != 0 ? gpu.metrics.max(fault.key) : gpu.metrics.increase(fault.key));
}

Found throttled_clocks(const Evidence& facts) {
  const auto [gpus, longest] = time_spent(facts.job, GpuState::kThrottled);
  if (gpus.empty()) return {};
  return Finding{"throttled_clocks",
                 fmt::format("Heat or a hardware limit slowed {}{}.", name_gpus(facts.job, gpus),
                             facts.job.is_snapshot() ? "" : " for " + format_duration(longest)),
                 gpus};
}

Found memory_errors(const Evidence& facts) {
  const auto gpus = gpus_with_memory_errors(facts.job);
  if (gpus.empty()) return {};
  return Finding{
      "gpu_memory_errors",
      fmt::format("{} had uncorrectable memory errors or a failed row remap.", name_gpus(facts.job, gpus)),
      gpus};
}

Found memory_wear(const Evidence& facts) {
  const auto gpus = gpus_where(facts.job, [&](const GpuAssessment& gpu) {
    return std::ranges::any_of(kMemorySetAside,
                               [&](const MemoryFault& one) { return had_fault(gpu, one); }) ||
           had_fault(gpu, kPendingRemap) ||
           gpu.metrics.increase("gpu_ecc_corrected") >= facts.limits.corrected_errors;
  });
  if (gpus.empty()) return {};
  return Finding{
      "gpu_memory_wear",
      fmt::format("{} corrected many memory errors, or had memory to set aside.", name_gpus(facts.job, gpus)),
      gpus};
}

// A snapshot is taken to look at the hardware, so there the counts of earlier times matter.
Found earlier_errors(const Evidence& facts) {
  const auto gpus = gpus_where(facts.job, [](const GpuAssessment& gpu) {
    return kUncorrectableError.shows(gpu.metrics.max(kUncorrectableError.key)) &&
           !had_fault(gpu, kFailedRemap);
  });
  if (gpus.empty() || !facts.job.is_snapshot()) return {};
  return Finding{
      "gpu_error_history",
      fmt::format("{} had uncorrectable memory errors since the driver started.", name_gpus(facts.job, gpus)),
      gpus};
}

Found link_errors(const Evidence& facts) {
  const auto gpus = gpus_where(facts.job, [&](const GpuAssessment& gpu) {
    const auto corrected =
        std::max({gpu.metrics.increase("gpu_pcie_replays"), gpu.metrics.increase("gpu_nvlink_crc_errors"),
                  gpu.metrics.increase("gpu_nvlink_replays")});
    return corrected >= facts.limits.corrected_errors || gpu.metrics.increase("gpu_nvlink_recoveries") > 0.0;
  });
  if (gpus.empty()) return {};
  return Finding{"gpu_link_errors",
                 fmt::format("The PCIe or {} links of {} kept failing and retrying.", facts.job.vendor().link,
                             name_gpus(facts.job, gpus)),
                 gpus};
}

Found fabric_errors(const Evidence& facts) {
  Finding finding{"fabric_errors"};
  std::vector<std::string> names;
  double downs = 0, errors = 0;
  for (const NodeReport& node : facts.job.nodes) {
    for (const auto& [name, port] : node.ports) {
      const double its_downs = port.metrics.increase("rdma_link_downs").value_or(0),
                   its_errors = port.metrics.increase("rdma_errors").value_or(0);
      if (its_downs == 0 && its_errors == 0) continue;
      downs += its_downs;
      errors += its_errors;
      names.push_back(fmt::format("{} of {}", name, node.node));
      finding.at_fault.push_back({{label::kNode, node.node}, {label::kPort, name}});
    }
  }
  finding.message = fmt::format("The fabric had {} and {} during the run, at {}.",
                                counted(std::llround(downs), "link failure"),
                                counted(std::llround(errors), "receive error"), list_in_words(names));
  return names.empty() ? Found() : finding;
}

}  // namespace

std::vector<Labels> gpus_with_memory_errors(const JobAssessment& job) {
  return gpus_where(job, [](const GpuAssessment& gpu) {
    return had_fault(gpu, kUncorrectableError) || had_fault(gpu, kFailedRemap);
  });
}

FindingRules hardware_rules() {
  return {memory_errors, throttled_clocks, memory_wear, earlier_errors, link_errors, fabric_errors};
}

}  // namespace fw
