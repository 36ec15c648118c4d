#pragma once

#include <mutex>
#include <utility>

#include "features/accounting/catch_up.h"
#include "features/now/cluster_now.h"

namespace fw {

// Reads the whole cluster from its agents' statuses, Slurm and the nodes' history. Any thread may use it.
class NowWatch {
 public:
  NowWatch(SiteStores stores, const AlertSettings& settings, const Rules& rules)
      : stores_(std::move(stores)), settings_(settings), rules_(rules) {}

  // It is read again unless that would take over a fifth of the time.
  Result<ClusterNow> current();

 private:
  Result<ClusterNow> read() const;

  SiteStores stores_;
  const AlertSettings& settings_;
  const Rules& rules_;
  std::mutex mutex_;
  ClusterNow cluster_;
  Millis fresh_until_ = 0;
};

}  // namespace fw
