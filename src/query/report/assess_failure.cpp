#include "query/report/assess_failure.h"

#include "analysis/failure/find_failure.h"
#include "query/series/checked_series.h"

namespace fw {

std::optional<JobFailure> assess_failure(Store& store, const JobAssessment& job,
                                         const std::vector<Document>& documents) {
  auto failure = find_failure(job, documents);
  const GpuAssessment* gpu =
      failure && failure->kind == FailureKind::kGpuOutOfMemory ? fullest_gpu(job) : nullptr;
  if (!gpu) return failure;
  const std::string key(Key("gpu_memory_used").name());
  const TimeRange launch{std::max(job.lived.start, job.job.latest_launch), job.lived.end};
  Points memory;
  const auto read =
      read_checked_series(store, job.job, {.keys = {key}, .range = launch}, [&](const Subject& subject) {
        if (subject.labels != gpu->labels) return;
        const PointSpan points = within(subject.points(key), launch);
        memory.assign(points.begin(), points.end());
      });
  return read ? find_failure(job, documents, memory) : failure;
}

}  // namespace fw
