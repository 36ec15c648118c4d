#pragma once

#include <map>
#include <vector>

#include "store/sink.h"
#include "store/stacks/recent_stacks.h"
#include "store/store.h"

namespace fw {

// The latest readings of one job, kept nowhere else.
class MemoryStore : public Sink, public Store {
 public:
  // Forgets samples older than `memory`, and stacks after ten minutes.
  MemoryStore(Job job, Millis memory) : job_(std::move(job)), memory_(memory) {}

  const Job& job() const { return job_; }

  Result<void> write(const Tick& tick) override;
  Result<void> finish(const Ending& ending) override;

  Result<JobPage> jobs(const JobFilter& filter, const Page& page) override;
  Result<void> series(const Job& job, const SeriesSelector& selector, const SubjectVisitor& visit) override;
  Result<void> stacks(const Job& job, TimeRange range, const StackVisitor& visit) override;
  Result<std::vector<Event>> events(const Job& /*job*/) override { return events_; }
  Result<std::vector<Document>> documents(const Job& /*job*/) override { return documents_; }

 private:
  Job job_;
  Millis memory_;
  std::map<std::pair<Labels, const Metric*>, Series> series_;
  RecentStacks stacks_;
  std::vector<Event> events_;
  std::vector<Document> documents_;
};

}  // namespace fw
