#include "query/series/job_steps.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/metrics/catalogue.h"
#include "query/series/samples.h"

namespace fw {

Result<Points> read_job_steps(Store& store, const Job& job, const ResolvedRange& range) {
  struct Told {
    Point point;
    bool is_restart = false;
  };
  std::vector<Told> told;
  const auto read = visit_samples(
      store, job, range, {&Key("train_step").metric()}, SampleOrder::kBySubject, [&](const SampleRun& run) {
        for (std::size_t i = 0; i < run.points.size(); ++i)
          told.push_back({run.points[i], i > 0 && run.points[i].value < run.points[i - 1].value});
        return Result<void>();
      });
  if (!read) return read.error();
  std::ranges::stable_sort(told, {}, [](const Told& one) { return one.point.time; });
  Points steps;
  for (const Told& one : told) {
    if (steps.empty() || one.is_restart || one.point.value > steps.back().value) steps.push_back(one.point);
  }
  return steps;
}

}  // namespace fw
