#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "analysis/rules/site.h"
#include "server/identity.h"
#include "store/store.h"

namespace fw {

// Stores keep what they last read, so each request has its own.
using OpenStore = std::function<std::unique_ptr<Store>()>;

// Every job with its summary. Any thread may use it.
class JobIndex {
 public:
  JobIndex(OpenStore open_store, const Rules& rules) : open_store_(std::move(open_store)), rules_(rules) {}

  struct Visible {
    std::shared_ptr<const std::vector<Job>> all;  // Keeps them alive.
    std::vector<const Job*> jobs;
    std::vector<std::string> notes;  // What a limit kept out.
  };
  // It is read again unless that would take over a fifth of the time.
  Result<Visible> visible_to(const Viewer& viewer);

 private:
  using OtherAccounts = std::multimap<const Job*, std::string>;

  OpenStore open_store_;
  const Rules& rules_;
  std::mutex mutex_;
  std::shared_ptr<const std::vector<Job>> jobs_;
  std::shared_ptr<const OtherAccounts> other_accounts_;
  std::vector<std::string> notes_;
  Millis fresh_until_ = 0;
};

// The job that `reference` names among those that the viewer may see, of `user` if that is given. Others'
// jobs are as absent as those that never were.
Result<std::optional<Job>> find_visible_job(std::shared_ptr<Store> store, const Viewer& viewer,
                                            const std::string& reference, const std::string& user);

}  // namespace fw
