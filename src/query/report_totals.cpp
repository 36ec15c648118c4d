#include "query/report_totals.h"

namespace fw {
namespace {

void add_to(std::optional<double>& total, std::optional<double> more) {
  if (more) total = total.value_or(0) + *more;
}

void total_gpus(const Report& report, JobTotals& totals) {
  std::map<std::string, WeightedMean> means;
  for (const GpuAssessment& gpu : report.gpus) {
    if (gpu.energy) {
      const Energy so_far = totals.energy.value_or(Energy{});
      totals.energy = {so_far.joules + gpu.energy->joules, so_far.is_estimate || gpu.energy->is_estimate};
    }
    if (gpu.unused) continue;
    for (const auto& [key, statistics] : gpu.metrics.all())
      means[key].add(statistics.mean, statistics.coverage);
    if (gpu.metrics.max("gpu_memory_used") > totals.gpu_memory_peak) {
      totals.gpu_memory_peak = gpu.metrics.max("gpu_memory_used");
      totals.gpu_memory_size = gpu.metrics.max("gpu_memory_total");
    }
  }
  for (const auto& [key, mean] : means) totals.gpu_means[key] = *mean.value();
  if (!report.unseen_work)
    totals.gpu_hours =
        static_cast<double>(report.gpus.size()) * static_cast<double>(report.lived.length()) / kHour;
}

}  // namespace

JobTotals total_up(const Report& report) {
  JobTotals totals;
  total_gpus(report, totals);
  for (const WorkerAssessment& worker : report.workers) {
    add_to(totals.cores, worker.load.cores);
    add_to(totals.core_capacity, worker.load.capacity);
    add_to(totals.cpu_seconds, worker.cpu_seconds);
    if (worker.memory_peak > totals.memory_peak) {
      totals.memory_peak = worker.memory_peak;
      totals.memory_capacity = worker.memory_capacity();
      totals.memory_peak_is_lower_bound = worker.memory_peak_is_lower_bound;
    }
  }
  return totals;
}

}  // namespace fw
