#pragma once

#include "store/folder/job_folder.h"
#include "store/prometheus/jobs/placement.h"

namespace fw {

// Jobs in an engine with Prometheus' query API: those that flopwatch wrote or exposed, and those that other
// exporters' series tell of.
class PrometheusStore : public Store {
 public:
  PrometheusStore(EngineOptions options, Millis now) : engine_(std::move(options), now) {}

  Result<JobPage> jobs(const JobFilter& filter, const Page& page) override;
  Result<void> series(const Job& job, const SeriesSelector& selector, const SubjectVisitor& visit) override;
  Result<std::vector<Event>> events(const Job& job) override;
  Result<std::vector<Document>> documents(const Job& job) override;
  std::string version(const Job& job) const override;
  void keep_summary(const Job& job) override;
  ReadQuality take_quality() override;

 private:
  // Before any filter sees the job.
  virtual void amend(Job& /*job*/) {}

  struct Loaded {
    JobFolder folder;
    std::vector<Placement> placements;
  };
  struct Pending {
    JobCandidate candidate;
    const JobFinder* finder = nullptr;
    bool is_done = false;
  };

  void find_leads(const JobFilter& filter, TimeRange window, std::map<std::string, Pending>& pending);
  std::vector<Loaded>& load(const Pending& pending);
  Result<Loaded*> loaded(const Job& job);
  std::string summary_path(const Job& job) const;
  Job with_summary(Job job) const;

  Engine engine_;
  std::map<std::string, std::vector<Loaded>> loaded_;  // By id: one for each user who has had it.
  ReadQuality quality_;
  bool was_warned_ = false;
};

}  // namespace fw
