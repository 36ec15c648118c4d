#pragma once

#include "store/folder/folder_store.h"
#include "store/ledger/ledger.h"

namespace fw {

// A store of jobs that were not recorded. Each has no series, and documents of what Slurm knows.
class UnrecordedJobStore : public Store {
 public:
  Job add(const AccountedRun& accounted);

  Result<JobPage> jobs(const JobFilter& filter, const Page& page) override;
  Result<void> series(const Job& /*job*/, const SeriesSelector& /*selector*/,
                      const SubjectVisitor& /*visit*/) override {
    return {};
  }
  Result<std::vector<Event>> events(const Job& /*job*/) override { return std::vector<Event>(); }
  Result<std::vector<Document>> documents(const Job& job) override { return documents_with(job, {}); }
  std::vector<Document> documents_with(const Job& job, const KeptMeasurements& measured) const;

 private:
  std::map<std::pair<std::string, Millis>, AccountedRun> jobs_;
};

// The recorded jobs, and beside them those that only the ledger knows. It works without a ledger, and with
// one that is down.
class StoreWithLedger : public Store {
 public:
  StoreWithLedger(FolderStore folder, const std::string& ledger);
  StoreWithLedger(const StoreWithLedger&) = delete;
  StoreWithLedger& operator=(const StoreWithLedger&) = delete;

  Result<JobPage> jobs(const JobFilter& filter, const Page& page) override;
  Result<void> series(const Job& job, const SeriesSelector& selector, const SubjectVisitor& visit) override {
    return owner_of(job).series(job, selector, visit);
  }
  Result<void> stacks(const Job& job, TimeRange range, const StackVisitor& visit) override {
    return owner_of(job).stacks(job, range, visit);
  }
  Result<std::vector<Event>> events(const Job& job) override { return owner_of(job).events(job); }
  Result<std::vector<Document>> documents(const Job& job) override;
  Result<Recordings> recordings(const Job& job) override { return owner_of(job).recordings(job); }
  Result<std::set<std::string>> series_keys(const Job& job) override {
    return owner_of(job).series_keys(job);
  }
  std::set<std::string> charged_accounts(const Job& job) override;
  std::string version(const Job& job) const override {
    return job.recordings == 0 ? Store::version(job) : folder_.version(job) + job.ending.scheduler_state;
  }
  void keep_summary(const Job& job) override { owner_of(job).keep_summary(job); }

 private:
  Store& owner_of(const Job& job) { return job.recordings == 0 ? static_cast<Store&>(unrecorded_) : folder_; }
  Result<void> add_unrecorded(const JobFilter& filter, const Page& page, JobPage& found);

  FolderStore folder_;
  Result<Ledger> ledger_;
  UnrecordedJobStore unrecorded_;
};

}  // namespace fw
