#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "features/alerts/job_alerts.h"
#include "features/alerts/node_alerts.h"

namespace fw {

// The alerts of every job and node in a store, kept up to date.
class AlertWatch {
 public:
  using ListNodesInService = std::function<Result<std::set<std::string>>()>;

  // `earlier` are those that had fired before a restart.
  AlertWatch(const AlertSettings& settings, const Rules& rules, ListNodesInService list_in_service,
             std::vector<Alert> earlier = {})
      : settings_(settings),
        rules_(rules),
        list_in_service_(std::move(list_in_service)),
        earlier_(std::move(earlier)) {}

  // Those that fire, and those that resolved lately. A job that cannot be read is added to `problems`, and
  // keeps its alerts. `nodes` may be null.
  Result<std::vector<Alert>> look(Store& store, NodeStore* nodes, Millis now,
                                  std::vector<std::string>& problems);
  // After the store's absence, agents need a moment to catch up.
  void note_store_is_back(Millis now) { readable_since_ = now; }
  std::vector<std::string> nodes() const;
  // Before the next look. It is shorter while a job's ranks have just come to a standstill.
  Millis pause() const;

 private:
  struct Watched {
    std::unique_ptr<JobAlerts> alerts;
    std::string version;
    Millis listed = 0, last_seen = 0;
    bool is_running = false;
    std::vector<Document> places;  // Its GPUs and hosts.
    std::vector<Outage> stalls;
  };
  struct WatchedNode {
    std::unique_ptr<NodeAlerts> alerts;
    Millis listed = 0;
  };

  static constexpr Millis kLately = 2 * kHour;

  Watched& watch(const Job& job);
  void advance(Store& store, const Job& job, Millis now, std::vector<std::string>& problems);
  Result<void> look_at_jobs(Store& store, Millis now, std::vector<std::string>& problems);
  Result<void> look_at_nodes(NodeStore& nodes, Millis now, std::vector<std::string>& problems);
  WatchedNode& watch_node(const std::string& name);
  std::map<std::string, std::vector<HeldByJob>> allocations_by_node() const;
  void judge_stalls(Watched& job) const;
  std::optional<bool> is_in_service(const std::string& node, Millis now);

  const AlertSettings& settings_;
  const Rules& rules_;
  ListNodesInService list_in_service_;
  std::optional<std::set<std::string>> in_service_;
  Millis next_listing_ = 0;
  std::vector<Alert> earlier_;
  Millis began_ = 0, readable_since_ = 0;
  std::map<std::pair<std::string, std::string>, Watched> jobs_;
  std::map<std::string, WatchedNode> nodes_;
};

}  // namespace fw
