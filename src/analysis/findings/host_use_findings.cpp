#include <algorithm>

#include "analysis/cost/habits.h"
#include "analysis/findings/finding_rules.h"
#include "analysis/host/host_limit.h"
#include "core/hardware/unified_memory.h"
#include "core/job/allocation.h"

namespace fw {
namespace {

// One finding for all workers that `describe` has words for. It says the first one's.
template <class Describe>
Found about_workers(const JobAssessment& job, FindingId id, Describe describe) {
  Finding finding{id};
  for (const WorkerAssessment& worker : job.workers) {
    const std::string message = describe(worker);
    if (message.empty()) continue;
    if (finding.at_fault.empty()) finding.message = message;
    finding.at_fault.push_back(worker.labels);
  }
  if (finding.at_fault.empty()) return {};
  if (job.workers.size() > 1)
    finding.message.insert(
        finding.message.size() - 1,
        fmt::format(
            " (on {}{})", label_value(finding.at_fault[0], label::kWorker),
            finding.at_fault.size() > 1 ? fmt::format(", and {} more", finding.at_fault.size() - 1) : ""));
  return finding;
}

std::vector<Labels> all_workers(const JobAssessment& job) {
  std::vector<Labels> workers;
  for (const WorkerAssessment* worker : job.latest_workers()) workers.push_back(worker->labels);
  return workers;
}

Finding advising(const std::string& amount, Finding finding) {
  finding.advice = replace_all(finding.advice, "{}", amount);
  return finding;
}

Found memory_nearly_full(const Evidence& facts) {
  if (facts.job.was_oom_killed()) return {};
  return about_workers(facts.job, "memory_nearly_full", [&](const WorkerAssessment& worker) {
    // Page cache fills any limit, and is given back, so the kernel's peak is no guide here.
    const auto used = worker.metrics.max("memory_usage"), capacity = worker.memory_capacity();
    if (!used || !capacity || *used < facts.limits.memory_full * *capacity) return std::string();
    return fmt::format("Memory reached {} of the {} reserved.", byte_size(*used), byte_size(*capacity));
  });
}

// What the GPU holds is in no cgroup's count, and the CPU's use is not in the GPU's.
Found unified_memory_nearly_full(const Evidence& facts) {
  double fullest = 0;
  const auto gpus = gpus_where(facts.job, [&](const GpuAssessment& gpu) {
    const auto node =
        std::ranges::find(facts.job.nodes, label_value(gpu.labels, label::kNode), &NodeReport::node);
    if (!has_unified_memory(gpu.inventory) || node == facts.job.nodes.end()) return false;
    const double fill = node->metrics.max("node_memory_utilization").value_or(0);
    fullest = std::max(fullest, fill);
    return fill >= facts.limits.gpu_memory_full;
  });
  if (gpus.empty()) return {};
  return Finding{
      "unified_memory_nearly_full",
      fmt::format("The machine's memory, which its CPU and GPU share, was up to {} full.", percent(fullest)),
      gpus};
}

Found memory_growing(const Evidence& facts) {
  constexpr double kNoticeable = 0.05;
  const double seconds = to_seconds(facts.job.lived.length());
  // The limit matters if the job would meet it within its time limit, or a run twice as long.
  const double horizon =
      std::max(seconds, facts.job.allocated(&Allocation::time_limit).value_or(0) - seconds);
  return about_workers(facts.job, "memory_growing", [&](const WorkerAssessment& worker) {
    const auto last = worker.metrics.max("memory_usage");
    const auto available = worker.metrics.get("memory_available", &Statistics::min);
    const auto ceiling =
        worker.memory_capacity() || !last || !available ? worker.memory_capacity() : *last + *available;
    if (!worker.memory_growth || !ceiling || *worker.memory_growth * seconds < kNoticeable * *ceiling)
      return std::string();
    const double left = std::max(0.0, *ceiling - *last) / *worker.memory_growth;
    if (left > horizon) return std::string();
    return fmt::format(
        "Memory grew steadily, by {} a minute, to {}. At that rate it would reach the limit of {} in "
        "about {} more (an estimate).",
        byte_size(*worker.memory_growth * 60), byte_size(*last), byte_size(*ceiling),
        format_value(std::max(left, 1.0), Unit::kSeconds));
  });
}

Found cpu_throttled(const Evidence& facts) {
  return about_workers(facts.job, "cpu_throttled", [&](const WorkerAssessment& worker) {
    return worker.load.cores && worker.load.throttled >= facts.limits.cpu_throttled
               ? describe_host_limit(HostLimit::kCpuQuota, worker.load)
               : "";
  });
}

Found io_wait(const Evidence& facts) {
  if (facts.job.is_too_short()) return {};
  bool reads = false;
  Found finding = about_workers(facts.job, "io_wait", [&](const WorkerAssessment& worker) {
    if (!worker.load.cores || !(worker.load.io_pressure >= facts.limits.io_pressure)) return std::string();
    reads |= !mostly_writes(worker.load);
    return describe_host_limit(HostLimit::kIo, worker.load);
  });
  if (finding && !reads) finding->advice = kAdviceOnWrites;
  return finding;
}

Found loader_copies_memory(const Evidence& facts) {
  constexpr double kMuch = 0.25, kNoticeable = 256 * kMiB;
  return about_workers(facts.job, "loader_copies_memory", [&](const WorkerAssessment& worker) {
    const auto copied = worker.metrics.max("loader_copied_memory"), used = worker.memory_peak();
    if (!copied || !used || *copied < std::max(kNoticeable, kMuch * *used)) return std::string();
    return fmt::format("Forked workers grew by {} through copy-on-write, of the job's {}.",
                       byte_size(*copied), byte_size(*used));
  });
}

Found unused_nodes(const Evidence& facts) {
  if (!facts.sizing.nodes.changes()) return {};
  const std::vector<Labels> unused = facts.job.unused_workers();
  std::vector<std::string> names;
  names.reserve(unused.size());
  for (const Labels& worker : unused) names.push_back(label_value(worker, label::kNode));
  return Finding{"unused_nodes",
                 fmt::format("{} of {:.0f} nodes did nothing: {}.", unused.size(),
                             *facts.sizing.nodes.reserved, list_in_words(names)),
                 unused};
}

Found too_many_cores(const Evidence& facts) {
  const Size& cores = facts.sizing.cores;
  if (!has_too_many_cores(cores, margin_over_advice(facts.limits))) return {};
  const std::string reserved = format_value(*cores.reserved, Unit::kCores);
  if (facts.job.gpus.empty() && cores.advised == 1.0 && cores.used >= 0.5) {
    return Finding{"serial_program",
                   fmt::format("The program ran on one core at a time, with {} reserved.", reserved),
                   all_workers(facts.job)};
  }
  return advising(format_value(*cores.advised, Unit::kCores),
                  {"too_many_cores",
                   fmt::format("The job used {} of the {} reserved.", short_number(*cores.used), reserved),
                   all_workers(facts.job)});
}

Found too_much_memory(const Evidence& facts) {
  const Size& memory = facts.sizing.memory;
  if (!memory.is_wasteful(facts.limits.waste_factor, 512 * kMiB)) return {};
  return advising(byte_size(*memory.advised),
                  {"too_much_memory",
                   fmt::format("Memory peaked at {} of the {} reserved.", byte_size(*memory.used),
                               byte_size(*memory.reserved)),
                   all_workers(facts.job)});
}

Found time_limit_too_long(const Evidence& facts) {
  const Size& time = facts.sizing.seconds;
  if (!has_too_long_a_limit(time, margin_over_advice(facts.limits))) return {};
  return advising(format_value(*time.advised, Unit::kSeconds),
                  {"time_limit_too_long", fmt::format("The job took {} of its limit of {}.",
                                                      format_value(*time.used, Unit::kSeconds),
                                                      format_value(*time.reserved, Unit::kSeconds))});
}

Found fabric_unused(const Evidence& facts) {
  const JobAssessment& job = facts.job;
  Finding finding{"fabric_unused"};
  double ethernet = 0;
  for (const NodeReport& node : job.nodes) {
    std::optional<double> rdma;
    for (const auto& [name, port] : node.ports)
      rdma = std::max({rdma, port.metrics.mean("rdma_rx"), port.metrics.mean("rdma_tx")});
    if (rdma >= facts.limits.fabric_rate) return {};
    if (rdma) finding.at_fault.push_back({{label::kNode, node.node}});
    ethernet = std::max(ethernet, node.metrics.mean("network_tx").value_or(0));
  }
  const std::size_t working = job.latest_workers().size() - job.unused_workers().size();
  if (finding.at_fault.size() < 2 || working < 2 || job.is_too_short()) return {};
  const bool talks = ethernet >= facts.limits.fabric_rate;
  if (talks) finding.severity = Severity::kWarning;
  finding.message =
      fmt::format("The job ran on {} nodes, but their RDMA ports stayed silent{}.", working,
                  talks ? fmt::format(" while the ordinary network carried {}", byte_rate(ethernet)) : "");
  return finding;
}

}  // namespace

FindingRules host_use_rules() {
  return {memory_nearly_full,  memory_growing,
          cpu_throttled,       io_wait,
          unused_nodes,        fabric_unused,
          too_many_cores,      too_much_memory,
          time_limit_too_long, unified_memory_nearly_full,
          loader_copies_memory};
}

}  // namespace fw
