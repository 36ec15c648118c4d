#include "features/health/health_watch.h"

#include <algorithm>
#include <utility>

#include "os/process/clock.h"
#include "sources/schedulers/node_status.h"
#include "store/folder/node_events.h"
#include "store/ledger/node_history.h"

namespace fw {

Result<Suspects> read_suspects(const SiteStores& stores, const Rules& rules, TimeRange range, Millis now,
                               std::vector<std::string>& warnings) {
  auto ledger = open_current_ledger(stores, rules, now, warnings);
  auto events = ledger ? read_node_events(ledger->database(), range) : ledger.error();
  return events ? Result(find_suspects(std::move(*events), range)) : events.error();
}

Result<void> clear_suspects(const StoreSettings& stores, const std::vector<std::string>& nodes,
                            const std::string& user, Millis now, const MessageCallback& on_message) {
  auto ledger = open_ledger_to_write(site_stores(stores));
  if (!ledger) return ledger.error();
  std::vector<NodeEvent> events;
  events.reserve(nodes.size());
  for (const std::string& node : nodes)
    events.push_back({.time = now,
                      .node = node,
                      .kind = event_kind::kCleared,
                      .fault_class = FaultClass::kInfo,
                      .text = "Cleared by " + user});
  auto added = add_node_events(ledger->database(), events);
  update_ledger_copy(stores, *ledger, on_message);
  return added;
}

HealthWatch::HealthWatch(SiteStores stores, const AlertSettings& settings, const Rules& rules)
    : stores_(std::move(stores)), rules_(rules), alerts_(settings, rules, slurm_nodes_in_service) {}

Result<ClusterHealth> HealthWatch::current(Store& store) {
  const std::lock_guard lock(mutex_);
  const Millis began = time_since_boot();
  if (began < fresh_until_) return health_;
  ClusterHealth health{wall_time()};
  auto alerts = alerts_.look(store, open_node_store(stores_, health.now).get(), health.now, health.problems);
  auto suspects = alerts ? read_suspects(stores_, rules_, {health.now - kSuspectWindow, kForever}, health.now,
                                         health.problems)
                         : alerts.error();
  if (!suspects) return suspects.error();
  health.alerts = std::move(*alerts);
  std::erase_if(health.alerts, [&](const Alert& alert) { return !alert.is_firing(health.now); });
  health.suspects = std::move(*suspects);
  auto& nodes = health.suspects.nodes;
  std::set<std::string> known;
  for (const NodeHistory& node : nodes) known.insert(node.node);
  for (const std::string& folder : stores_.folders) {
    for (const std::string& name : recorded_nodes(folder)) {
      if (known.insert(name).second) nodes.push_back({name});
    }
  }
  for (const std::string& name : alerts_.nodes()) {
    if (known.insert(name).second) nodes.push_back({name});
  }
  std::sort(nodes.begin(), nodes.end(),
            [](const NodeHistory& a, const NodeHistory& b) { return natural_less(a.node, b.node); });
  // It takes at most a tenth of the time.
  fresh_until_ = time_since_boot() + 9 * (time_since_boot() - began);
  return health_ = std::move(health);
}

}  // namespace fw
