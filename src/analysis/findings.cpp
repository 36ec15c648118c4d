#include "analysis/findings.h"

#include "analysis/event_findings.h"
#include "core/gpu_flags.h"
#include "core/text.h"

namespace fw {
namespace {

using Found = std::optional<Finding>;

template <class Predicate>
std::vector<Labels> gpus_where(const JobAssessment& job, Predicate holds) {
  std::vector<Labels> gpus;
  for (const GpuAssessment& gpu : job.gpus) {
    if (holds(gpu)) gpus.push_back(gpu.labels);
  }
  return gpus;
}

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

Found unused_gpus(const JobAssessment& job, const Thresholds& /*limits*/) {
  const auto gpus = gpus_where(job, [](const GpuAssessment& gpu) { return gpu.unused; });
  if (gpus.empty()) return {};
  const bool from_log = job.job.from_log;
  return Finding{
      "unused_gpus", from_log ? Severity::kInfo : Severity::kWarning,
      fmt::format("{} did nothing while {} worked.", name_gpus(job, gpus),
                  counted(std::ssize(job.gpus) - std::ssize(gpus), "other")),
      from_log ? "A log of a whole node includes GPUs that the job never had. If it had them, ask for fewer."
               : "Ask for fewer GPUs, or start one process for each (torchrun --nproc-per-node).",
      gpus};
}

Found suspected_hang(const JobAssessment& job, const Thresholds& /*limits*/) {
  const auto [gpus, longest] = time_spent(job, GpuState::kHung);
  if (gpus.empty()) return {};
  return Finding{"suspected_hang", Severity::kCritical,
                 fmt::format("{} looked busy for {} with no memory traffic and flat, low power.",
                             name_gpus(job, gpus), format_duration(longest)),
                 "The culprit is usually the rank that differs, often one whose GPU is idle.", gpus};
}

Found throttled_clocks(const JobAssessment& job, const Thresholds& /*limits*/) {
  const auto [gpus, longest] = time_spent(job, GpuState::kThrottled);
  if (gpus.empty()) return {};
  return Finding{"throttled_clocks", Severity::kWarning,
                 fmt::format("Heat or a hardware limit slowed {} for {}.", name_gpus(job, gpus),
                             format_duration(longest)),
                 "Tell the machine's administrators. One slow GPU holds back every rank.", gpus};
}

Found memory_errors(const JobAssessment& job, const Thresholds& /*limits*/) {
  const auto gpus = gpus_where(job, [](const GpuAssessment& gpu) {
    return gpu.metrics.increase("gpu_ecc_uncorrected") > 0.0 ||
           (to_bits(gpu.metrics.max("gpu_row_remap_status").value_or(0)) & remap::kFailed) != 0;
  });
  if (gpus.empty()) return {};
  return Finding{
      "gpu_memory_errors", Severity::kCritical,
      fmt::format("{} had uncorrectable memory errors or a failed row remap.", name_gpus(job, gpus)),
      "The hardware is at fault. Tell the machine's administrators, and rerun elsewhere.", gpus};
}

Found memory_nearly_full(const JobAssessment& job, const Thresholds& limits) {
  Finding finding{"memory_nearly_full", Severity::kWarning, "",
                  "Ask for more, or the kernel may kill the job."};
  for (const WorkerAssessment& worker : job.workers) {
    // Page cache fills any limit, and is given back, so the kernel's peak is no guide here.
    const auto used = worker.metrics.max("memory_usage");
    const auto capacity = worker.memory_capacity();
    if (!used || !capacity || *used < limits.memory_full * *capacity) continue;
    finding.message =
        fmt::format("Memory reached {} of the {} reserved.", byte_size(*used), byte_size(*capacity));
    finding.at_fault.push_back(worker.labels);
  }
  return finding.at_fault.empty() || job.was_oom_killed() ? Found() : finding;
}

constexpr Found (*kRules[])(const JobAssessment&, const Thresholds&) = {
    suspected_hang, memory_errors, throttled_clocks, memory_nearly_full, unused_gpus};

}  // namespace

std::string_view severity_name(Severity severity) {
  return severity == Severity::kCritical ? "critical" : severity == Severity::kWarning ? "warning" : "info";
}

std::string name_gpus(const JobAssessment& job, const std::vector<Labels>& gpus) {
  constexpr std::size_t kMostNamed = 8;
  const bool one_node = job.gpus.empty() || label_value(job.gpus.front().labels, label::kNode) ==
                                                label_value(job.gpus.back().labels, label::kNode);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < gpus.size() && i < kMostNamed; ++i)
    names.push_back((one_node ? "" : label_value(gpus[i], label::kNode) + ":") + gpu_display_name(gpus[i]));
  if (gpus.size() > kMostNamed) names.push_back(fmt::format("{} more", gpus.size() - kMostNamed));
  if (names.size() == 1) return "GPU " + names[0];
  const std::string last = names.back();
  names.pop_back();
  return fmt::format("GPUs {} and {}", join(names, ", "), last);
}

std::vector<Finding> find_findings(const JobAssessment& job, const Thresholds& limits) {
  std::vector<Finding> findings = findings_from_events(job);
  for (const auto rule : kRules) {
    if (auto finding = job.unseen_work ? Found() : rule(job, limits)) findings.push_back(std::move(*finding));
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity < b.severity; });
  return findings;
}

}  // namespace fw
