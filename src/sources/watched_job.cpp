#include "sources/watched_job.h"

#include "core/job.h"
#include "core/text.h"

namespace fw {

void UsageTotals::add(const UsageTotals& other, double factor) {
  cpu_seconds += factor * other.cpu_seconds;
  disk_read += factor * other.disk_read;
  disk_written += factor * other.disk_written;
  file_read += factor * other.file_read;
  read_calls += factor * other.read_calls;
  write_calls += factor * other.write_calls;
}

Labels WatchedJob::part_labels(const std::string& part) const {
  Labels labels = worker_labels();
  labels[label::kPart] = make_job_id(stable_hash(part));
  return labels;
}

}  // namespace fw
