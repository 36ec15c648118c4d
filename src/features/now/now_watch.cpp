#include "features/now/now_watch.h"

#include <algorithm>
#include <future>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "features/health/health_watch.h"
#include "features/now/now_alerts.h"
#include "os/process/clock.h"
#include "sources/schedulers/node_status.h"
#include "store/folder/node_events.h"
#include "store/ledger/node_history.h"

namespace fw {
namespace {

// Bringing the ledger up to date would take too long. So for the few nodes with a fault, what `health` and
// drains have left in the store is read too.
Suspects read_histories(const SiteStores& stores, const std::vector<NodeStatus>& statuses, Millis now) {
  const TimeRange range{now - kSuspectWindow, kForever};
  auto ledger = Ledger::open(stores.ledger, Access::kRead);
  std::vector<NodeEvent> events =
      (ledger ? read_node_events(ledger->database(), range) : ledger.error()).value_or({});
  for (const NodeStatus& node : statuses) {
    if (stores.engine.url || std::ranges::none_of(node.alerts, &AgentAlert::is_fault)) continue;
    for (const std::string& root : stores.folders) {
      for (const Event& event : read_node_events(root, node.name, range.start)) {
        if (auto told = as_node_event(event)) events.push_back(std::move(*told));
      }
    }
  }
  return find_suspects(std::move(events), range);
}

// The latest of each node. One is retired when it has long been silent while others were not, and Slurm does
// not have it.
void keep_those_in_use(std::vector<NodeStatus>& statuses, const SinfoNodes& slurm) {
  std::ranges::stable_sort(statuses, std::ranges::greater(), &NodeStatus::last_seen);
  const Millis latest = statuses.empty() ? 0 : statuses.front().last_seen,
               patience = slurm.empty() ? kSuspectWindow : kNodeRetiredAfter;
  std::set<std::string> names;
  std::erase_if(statuses, [&](const NodeStatus& node) {
    return !names.insert(node.name).second ||
           (node.last_seen < latest - patience && !slurm.contains(node.name));
  });
}

}  // namespace

Result<ClusterNow> NowWatch::read() const {
  constexpr Millis kWaitForSlurm = 5 * kSecond;
  auto listing = std::async(std::launch::async, [] { return list_slurm_nodes(kWaitForSlurm); });
  ClusterNow cluster{wall_time()};
  auto statuses = open_node_store(stores_, cluster.time)->statuses(cluster.problems);
  if (!statuses) return statuses.error();
  const Result<SinfoNodes> listed = listing.get();
  if (!listed && !listed.error().is_absent())
    cluster.problems.push_back("Drained nodes may be shown as up: " + listed.error().message);
  SinfoNodes slurm = listed.value_or({});
  // This machine's Slurm may be that of another cluster.
  if (std::ranges::none_of(*statuses, [&](const NodeStatus& node) { return slurm.contains(node.name); }))
    slurm.clear();
  cluster.has_agents = !statuses->empty();
  cluster.knows_partitions = !slurm.empty();
  keep_those_in_use(*statuses, slurm);

  const auto is_in_service = [&](const std::string& name) {
    return slurm.contains(name) ? std::optional(!slurm.at(name).is_out) : std::nullopt;
  };
  for (NodeStatus& status : *statuses)
    complete_alerts(status, settings_, rules_, is_in_service, cluster.time);
  cluster.is_simulated = std::ranges::any_of(*statuses, &NodeStatus::is_simulated);
  cluster.alerts = firing_alerts(*statuses, cluster.time);

  std::map<std::string, NodeEvidence, decltype(&natural_less)> nodes(natural_less);
  for (const NodeStatus& status : *statuses) nodes[status.name].status = &status;
  for (const auto& [name, node] : slurm) {
    if (!node.gpus.empty() || nodes.contains(name)) nodes[name].slurm = &node;
  }
  for (const NodeHistory& history : read_histories(stores_, *statuses, cluster.time).nodes) {
    const auto node = nodes.find(history.node);
    if (node == nodes.end()) continue;
    node->second.repaired = history.repaired;
    node->second.was_drained = history.is_drained;
  }
  for (auto& [name, evidence] : nodes) {
    evidence.name = name;
    cluster.nodes.push_back(judge_node(evidence, cluster.time));
  }
  return cluster;
}

Result<ClusterNow> NowWatch::current() {
  const std::lock_guard lock(mutex_);
  const Millis began = time_since_boot();
  if (began < fresh_until_) return cluster_;
  auto cluster = read();
  if (!cluster) return cluster;
  fresh_until_ = began + std::min(5 * (time_since_boot() - began), 30 * kSecond);
  return cluster_ = std::move(*cluster);
}

}  // namespace fw
