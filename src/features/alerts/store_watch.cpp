#include "features/alerts/store_watch.h"

#include <poll.h>
#include <utility>

#include "core/base/text.h"
#include "features/accounting/catch_up.h"
#include "features/alerts/alert_watch.h"
#include "features/alerts/store_watchdog.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "record/sampling/stop_signals.h"
#include "sources/schedulers/node_status.h"

namespace fw {
namespace {

// The folder that must be there, or nothing. A site's that is absent is not replaced by the user's own.
std::string watched_folder(const StoreSettings& settings) {
  if (settings.server || settings.engine.url) return "";
  const bool has_site = !settings.site_store.empty() &&
                        (settings.site_store != kUsualSiteStore || path_exists(settings.site_store));
  return has_site ? settings.site_store : settings.store;
}

Result<std::vector<Alert>> judge_store(const StoreWatch& site, AlertWatch& watch, Millis now,
                                       std::vector<std::string>& problems) {
  const auto store = site.open_store(now);
  if (!store) return store.error();
  // A server keeps its nodes' recordings to itself.
  const auto nodes =
      site.stores.server || !site.sees_all_jobs ? nullptr : open_node_store(site_stores(site.stores), now);
  return watch.look(**store, nodes.get(), now, problems);
}

Result<void> keep_watching(const StoreWatch& site, StoreWatch::Mode mode, const AgentOptions& agent,
                           const std::shared_ptr<Dispatcher>& dispatcher, const Fd& signals) {
  const AlertSettings& settings = site.alerting.alerts;
  const std::string folder = watched_folder(site.stores),
                    name = folder.empty() ? site.store_name : printable(folder);
  if (!mode.is_once)
    agent.on_message(fmt::format("watching the jobs and nodes of {}. Ctrl-C stops it.", name));
  StoreFolderCheck check({.root = folder,
                          .memory = fmt::format("{}/store-{:016x}", agent.state_folder, stable_hash(folder)),
                          .is_sites = folder == site.stores.site_store,
                          .is_dry_run = mode.is_dry_run});
  StoreWatchdog watchdog(name, settings, dispatcher);
  std::vector<Alert> earlier = dispatcher->firing();
  std::erase_if(earlier, [](const Alert& alert) { return alert.labels.contains(label::kStore); });
  AlertWatch watch(settings, site.rules, slurm_nodes_in_service, std::move(earlier));
  std::vector<std::string> told;
  for (pollfd stop{signals.get(), POLLIN, 0};;) {
    const Millis now = wall_time();
    std::vector<std::string> problems;
    if (watchdog.was_absent()) watch.note_store_is_back(now);
    watchdog.begin_round();
    // In an absent store every job and node would seem to be gone.
    const auto checked = check.run();
    const auto alerts = checked ? judge_store(site, watch, now, problems) : checked.error();
    // A round that hung has the store as it was before the agents caught up.
    if (alerts && watchdog.was_absent()) watch.note_store_is_back(wall_time());
    watchdog.end_round(alerts ? Result<void>() : alerts.error(), mode.is_once);
    if (!alerts && mode.is_once) return alerts.error();
    if (!alerts) problems.push_back(alerts.error().message);
    if (std::exchange(told, problems) != problems) {
      for (const std::string& problem : problems) agent.on_message("warning: " + problem);
    }
    dispatcher->update(alerts.value_or({}));
    if (mode.is_once || ::poll(&stop, 1, static_cast<int>(watch.pause())) > 0) return {};
  }
}

}  // namespace

Result<std::vector<Alert>> StoreWatch::firing(Millis now, std::vector<std::string>& problems) const {
  AlertWatch watch(alerting.alerts, rules, slurm_nodes_in_service);
  auto alerts = judge_store(*this, watch, now, problems);
  if (alerts) std::erase_if(*alerts, [&](const Alert& alert) { return !alert.is_firing(now); });
  return alerts;
}

Result<void> StoreWatch::run(Mode mode, const AgentOptions& agent, const MessageCallback& terminal) const {
  constexpr Millis kLastTry = 15 * kSecond;
  const Fd signals = open_stop_signals();
  std::string state;
  Result<Fd> lock = Fd();
  if (!mode.is_dry_run) {
    state = fmt::format("{}/alerts-{:016x}.json", agent.state_folder, stable_hash(store_name));
    if (auto made = make_directories(agent.state_folder); !made) return made;
    lock = lock_file(state + ".lock");
    if (!lock) return fail("this store is watched already: {}", lock.error().message);
  }
  const AlertingSettings preview{alerting.alerts, {}, alerting.mail, alerting.drain.as_preview()};
  const auto dispatcher =
      make_dispatcher(mode.is_dry_run ? preview : alerting, stores, agent, state, terminal);
  if (!dispatcher) return dispatcher.error();
  const auto watched = keep_watching(*this, mode, agent, *dispatcher, signals);
  const bool is_delivered = (*dispatcher)->flush(mode.is_once ? kLastTry : kSecond);
  return is_delivered || !mode.is_once || !watched
             ? watched
             : fail("not every alert was delivered. The next run tries again");
}

}  // namespace fw
