#include "features/accounting/rules/shadow_comparison.h"

#include <algorithm>
#include <cmath>

namespace fw {

void ShadowComparison::add(const AccountedRun& run, const JobstatsSummary& theirs,
                           const JobstatsSummary& ours) {
  // Two samplers never see quite the same moments.
  constexpr double kLeeway = 0.05;
  const JobstatsTotals a = total_up(theirs), b = total_up(ours);
  ShadowedJob& job = jobs.emplace_back(ShadowedJob{
      run.scheduler_id,
      run.user,
      {{"gpu_utilization", "GPU utilization", Unit::kRatio, a.gpu_utilization, b.gpu_utilization},
       {"gpu_memory_peak_bytes", "GPU memory", Unit::kBytes, a.gpu_memory_used, b.gpu_memory_used},
       {"cpu_seconds", "CPU time", Unit::kSeconds, a.cpu_seconds, b.cpu_seconds},
       {"memory_peak_bytes", "Memory", Unit::kBytes, a.memory_used, b.memory_used}}});
  for (ShadowFigure& figure : job.figures) {
    const double whole = figure.unit == Unit::kRatio ? 1 : std::max(figure.theirs, figure.ours).value_or(0);
    figure.differs =
        figure.theirs && (!figure.ours || std::abs(*figure.theirs - *figure.ours) > kLeeway * whole);
  }
}

std::int64_t ShadowComparison::differing() const {
  return std::ranges::count_if(
      jobs, [](const ShadowedJob& job) { return std::ranges::any_of(job.figures, &ShadowFigure::differs); });
}

}  // namespace fw
