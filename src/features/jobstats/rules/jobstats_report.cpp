#include "features/jobstats/rules/jobstats_report.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/base/units.h"
#include "features/jobstats/rules/jobstats_summary.h"

namespace fw {
namespace {

using Node = JobstatsSummary::Node;

void settle(JobstatsShare& share) {
  if (share.fault) return;
  if (share.used > share.allocated) share.fault = JobstatsShare::kOverFull;
  if (share.allocated <= 0) share.fault = JobstatsShare::kNothingAllocated;
}

void add_up_nodes(JobstatsReport& report) {
  const auto add = [](JobstatsShare& share, std::optional<double> used, std::optional<double> allocated,
                      double factor) {
    if (!used || !allocated || *used < 0) share.fault = JobstatsShare::kMissing;
    share.used += used.value_or(0);
    share.allocated += allocated.value_or(0) * factor;
  };
  for (const Node& node : report.summary.nodes) {
    add(report.cpu, node.get("total_time"), node.get("cpus"), report.seconds);
    add(report.memory, node.get("used_memory"), node.get("cpus") ? node.get("total_memory") : std::nullopt,
        1);
  }
  settle(report.cpu);
  settle(report.memory);
}

void add_up_gpus(JobstatsReport& report) {
  for (const Node& node : report.summary.nodes) {
    for (const auto& [gpu, percent] : node.by_gpu("gpu_utilization")) {
      report.gpu.used += percent;
      report.gpu.allocated += 100;
    }
  }
  const JobstatsTotals totals = total_up(report.summary);
  report.gpu_memory = {totals.gpu_memory ? JobstatsShare::kNone : JobstatsShare::kMissing,
                       totals.gpu_memory_used.value_or(0), totals.gpu_memory.value_or(0)};
  settle(report.gpu_memory);
  // With memory alone, as on MIG, utilization is unknown and nothing is amiss.
  if (!totals.gpu_utilization && !totals.gpu_memory) report.gpu.fault = JobstatsShare::kMissing;
}

class UsualNotes {
 public:
  UsualNotes(JobstatsReport& report, const JobstatsRules& limits)
      : report_(report), run_(report.run), limits_(limits) {}

  void add_all() {
    if (report_.seconds > limits_.min_runtime_seconds) {
      if (!note_unused()) report_.has_gpus() ? note_gpu_use() : note_cpu_use();
      note_memory();
    }
    if (run_.state == "OUT_OF_MEMORY")
      add(kGrave, "The job ran out of CPU memory. Ask for more with --mem or --mem-per-cpu.");
    if (run_.state == "TIMEOUT")
      add(kGrave, "The job reached its time limit. Ask for more with --time, or save checkpoints.");
    if (report_.wastes_time_limit) {
      const double share = report_.seconds / *run_.time_limit;
      add(100 * share <= limits_.time_efficiency_red,
          fmt::format("The job needed {} of its time limit. A shorter --time waits less in the queue.",
                      percent(share)));
    }
  }

 private:
  static constexpr bool kGrave = true, kMild = false;

  void add(bool is_grave, std::string text) {
    report_.notes.push_back({std::move(text), is_grave ? "bold-red" : "normal"});
  }

  bool note_unused() {
    std::int64_t gpus = 0, nodes = 0;
    for (const Node& node : report_.summary.nodes) {
      nodes += node.get("total_time") == 0.0;
      for (const auto& [gpu, utilization] : node.by_gpu("gpu_utilization")) gpus += utilization == 0;
    }
    if (gpus > 0)
      add(kGrave, fmt::format("{} of {:.0f} did no work. Ask only for those that the program uses.",
                              counted(gpus, "GPU"), run_.gpus.value_or(0)));
    if (nodes > 0)
      add(kGrave,
          fmt::format("{} of {} used no CPU time. The program failed to start there, or cannot span nodes.",
                      counted(nodes, "node"), report_.summary.nodes.size()));
    return gpus + nodes > 0;
  }

  void note_gpu_use() {
    if (report_.gpu.allocated == 0 || report_.gpu.percent() >= limits_.gpu_util_black) return;
    add(report_.gpu.percent() <= limits_.gpu_util_red,
        fmt::format("The GPUs were busy for {} of the time, which is low.",
                    percent(report_.gpu.percent() / 100)));
  }

  void note_cpu_use() {
    const double used = report_.cpu.percent(), cores = used / 100 * run_.cpus.value_or(0);
    if (run_.cpus > 1.0 && cores > 0.85 && cores < 1.01) {
      add(kGrave, fmt::format("The job kept one core of {:.0f} busy, as a serial program does. Ask for one.",
                              *run_.cpus));
    } else if (used <= limits_.cpu_util_black) {
      add(used < limits_.cpu_util_red,
          fmt::format("The cores were busy for {} of the time, which is low.", percent(used / 100)));
    }
  }

  void note_memory() {
    // Less than this keeps nobody waiting.
    constexpr double kModestPerCore = 4 * kGiB, kModestPerGpu = 50 * kGiB, kMargin = 1.2;
    const JobstatsShare& memory = report_.memory;
    if (memory.percent() >= limits_.min_memory_usage || run_.state == "OUT_OF_MEMORY" ||
        memory.allocated <=
            std::max(kModestPerCore * run_.cpus.value_or(1), kModestPerGpu * run_.gpus.value_or(0)))
      return;
    double fullest = 1;
    for (const Node& node : report_.summary.nodes)
      fullest = std::max(fullest, node.get("used_memory").value_or(0));
    add(kMild, fmt::format("The job used {} of its CPU memory. --mem={:.0f}G would leave a fifth to spare.",
                           percent(memory.percent() / 100), std::ceil(kMargin * fullest / kGiB)));
  }

  JobstatsReport& report_;
  const AccountedRun& run_;
  const JobstatsRules& limits_;
};

}  // namespace

void JobstatsReport::complete(const Rules& rules, const JobstatsRules& limits) {
  add_up_nodes(*this);
  if (has_gpus()) add_up_gpus(*this);
  for (const SiteColumn& column : rules.columns) {
    const std::string key = jobstats_key(column).name;
    if (std::ranges::any_of(summary.nodes, [&](const Node& node) { return !node.by_gpu(key).empty(); }))
      columns.push_back(column);
  }
  wastes_time_limit = run.state == "COMPLETED" && run.time_limit > 0.0 &&
                      seconds > 3 * limits.min_runtime_seconds &&
                      100 * seconds / *run.time_limit < limits.time_efficiency_black;
  if (has_fault()) return;
  if (limits.notes) UsualNotes(*this, limits).add_all();
  notes.insert(notes.end(), recorded_notes.begin(), recorded_notes.end());
}

}  // namespace fw
