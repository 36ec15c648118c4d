#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/identity.h"
#include "store/store.h"

namespace fw {

// A job's account may be learnt late. A requeued one may have moved to another, and each attempt is in its
// own account's totals.
std::set<std::string> other_accounts(Store& store, const Job& job);

// A store as a viewer may see it, in which others' jobs are as absent as those that never were. All but
// `jobs` is about a job that it gave.
class VisibleJobs : public Store {
 public:
  // With a `user`, only that one's jobs.
  VisibleJobs(std::shared_ptr<Store> store, Viewer viewer, std::string user = "")
      : store_(std::move(store)), viewer_(std::move(viewer)), user_(std::move(user)) {}

  Result<JobPage> jobs(const JobFilter& asked, const Page& page) override;

  Result<void> series(const Job& job, const SeriesSelector& selector, const SubjectVisitor& visit) override {
    return store_->series(job, selector, visit);
  }
  Result<void> stacks(const Job& job, TimeRange range, const StackVisitor& visit) override {
    return store_->stacks(job, range, visit);
  }
  Result<std::vector<Event>> events(const Job& job) override { return store_->events(job); }
  Result<std::vector<Document>> documents(const Job& job) override { return store_->documents(job); }
  Result<std::set<std::string>> series_keys(const Job& job) override { return store_->series_keys(job); }
  std::set<std::string> charged_accounts(const Job& job) override { return store_->charged_accounts(job); }
  ReadQuality take_quality() override { return store_->take_quality(); }
  std::string version(const Job& job) const override { return store_->version(job); }
  Result<Recordings> recordings(const Job& job) override { return store_->recordings(job); }
  void keep_summary(const Job& job) override { store_->keep_summary(job); }

 private:
  bool is_visible(const Job& job);

  std::shared_ptr<Store> store_;
  Viewer viewer_;
  std::string user_;
};

}  // namespace fw
