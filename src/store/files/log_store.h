#pragma once

#include <string>
#include <vector>

#include "formats/gpu_log/gpu_log.h"
#include "store/store.h"

namespace fw {

// Logs read on the spot, as a store that holds one job.
class LogStore : public Store {
 public:
  // Files, "-" for standard input, and folders, in which files that are no log are passed over.
  static Result<LogStore> read(const std::vector<std::string>& paths, const LogOptions& options);

  const Job& job() const { return job_; }
  // Puts GPUs that the logs give no node on this one, under the UUIDs that `known` gives their indexes.
  void place_on_node(const std::string& node, const std::vector<Document>& known);

  // Makes a program's logs that have no dates end at `end`. Start-up comes first, so their ends agree best.
  void place_in_time(Millis end);
  void add(Document document);

  Result<JobPage> jobs(const JobFilter& filter, const Page& page) override;
  Result<void> series(const Job& job, const SeriesSelector& selector, const SubjectVisitor& visit) override;
  Result<std::vector<Event>> events(const Job& job) override;
  Result<std::vector<Document>> documents(const Job& job) override;

 private:
  Job job_;
  std::vector<GpuLog> logs_;
};

}  // namespace fw
