#include "features/drain/node_repairs.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/hardware/health.h"
#include "os/process/clock.h"
#include "os/process/service_account.h"
#include "store/folder/folder_store.h"
#include "store/folder/layout.h"
#include "store/folder/store_marker.h"
#include "store/ledger/ledger.h"
#include "store/ledger/node_history.h"

namespace fw {
namespace {

Result<void> add_if_mounted(const SiteStores& stores, const std::string& site_store, const std::string& node,
                            const std::vector<Event>& events) {
  const bool goes_to_site =
      !events.empty() && !stores.engine.url && !stores.folders.empty() && stores.folders[0] == site_store;
  const auto mounted = goes_to_site ? check_store_is_mounted(site_store, stores.host_root) : Result<void>();
  return mounted ? add_to_node_history(stores, node, events, wall_time()) : mounted;
}

}  // namespace

Result<void> record_node_events(const StoreSettings& settings, const std::string& node,
                                const std::vector<Event>& events) {
  return with_files_of(settings.store_owner, [&] {
    return add_if_mounted(site_stores(settings), settings.site_store, node, events);
  });
}

Result<std::shared_ptr<Drainer>> make_drainer(DrainSettings drain, const StoreSettings& settings,
                                              const AgentOptions& agent) {
  std::unique_ptr<NodeControl> nodes = control_slurm_nodes();
  if (agent.scheduler == kKubernetes) {
    const auto api = KubernetesApi::find(agent.kubernetes, agent.environment);
    if (!api) return api.error();
    nodes = control_kubernetes_nodes(*api);
  }
  const auto record = [settings, on_message = agent.on_message](const Event& event) {
    if (const auto added = record_node_events(settings, event.labels.at(label::kNode), {event}); !added)
      on_message("warning: " + added.error().message);
  };
  return std::make_shared<Drainer>(std::move(nodes), drain, agent.state_folder + "/audit.jsonl", record);
}

bool was_dealt_with(const SiteStores& stores, const std::string& node, Millis fault) {
  const auto settles = [&](const auto& event) {
    using namespace event_kind;
    return event.time >= fault && is_one_of(event.kind, {kDrained, kResumed, kCleared, kDiagnosticPassed});
  };
  if (stores.engine.url) {
    auto ledger = Ledger::open(stores.ledger, Access::kRead);
    const auto events = ledger ? read_node_events(ledger->database(), {fault, kForever}) : ledger.error();
    return events && std::any_of(events->begin(), events->end(), [&](const NodeEvent& event) {
             return event.node == node && settles(event);
           });
  }
  return std::any_of(stores.folders.begin(), stores.folders.end(), [&](const std::string& folder) {
    std::vector<std::string> folders = node_days(folder, node, {fault, kForever});
    if (folders.empty()) return false;
    FolderStore days = FolderStore::of_folders(kNodePrefix + node, std::move(folders), wall_time());
    const auto found = days.jobs({}, {});
    if (!found || found->jobs.empty()) return false;
    const auto events = days.events(found->jobs[0]);
    return events && std::any_of(events->begin(), events->end(), settles);
  });
}

}  // namespace fw
