#include "features/alerts/alerting.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "features/alerts/live_alerts.h"
#include "features/drain/node_repairs.h"
#include "os/files/files.h"
#include "os/files/kernel_file.h"
#include "os/process/clock.h"
#include "os/process/service_account.h"

namespace fw {
namespace {

// A job that ended while no agent ran has nobody to resolve its alerts.
void resolve_orphans(Dispatcher& dispatcher, const std::vector<std::string>& jobs) {
  std::vector<Alert> orphans = dispatcher.firing();
  std::erase_if(orphans, [&](const Alert& alert) {
    return alert.end || alert.job.empty() || std::count(jobs.begin(), jobs.end(), alert.job) > 0;
  });
  for (Alert& alert : orphans) alert.end = wall_time();
  dispatcher.update(orphans);
}

// When the agent first ran after the machine's last boot. The uptime alone would move with the clock.
Millis first_start_since_boot(const AgentOptions& agent) {
  const std::string path = agent.state_folder + "/boot", saved = read_file(path).value_or(""),
                    boot = read_word_file(agent.host_root + "/proc/sys/kernel/random/boot_id") + " ";
  if (const auto start = saved.starts_with(boot) ? parse_integer(saved.substr(boot.size())) : std::nullopt)
    return *start;
  const Millis start = wall_time() - (saved.empty() ? time_since_boot() : 0);
  static_cast<void>(replace_file(path, boot + std::to_string(start), Durability::kCacheOnly));
  return start;
}

// A reboot resets the GPUs, and a fault that outlasts it shows again.
std::vector<AgentAlert> standing_alerts(const Dispatcher& dispatcher, Millis boot) {
  const Millis now = wall_time();
  std::vector<AgentAlert> standing;
  for (const Alert& alert : dispatcher.firing_or_unfit())
    standing.emplace_back(as_agent_alert(alert, now)).is_fault &= alert.last_event.value_or(now) >= boot;
  return standing;
}

}  // namespace

Result<std::shared_ptr<Dispatcher>> make_dispatcher(const AlertingSettings& alerting,
                                                    const StoreSettings& stores, const AgentOptions& agent,
                                                    const std::string& state_file,
                                                    const MessageCallback& terminal) {
  std::vector<AlertChannel> channels = make_channels(alerting.targets, alerting.mail, terminal);
  if (alerting.drain.is_enabled) {
    const auto drainer = make_drainer(alerting.drain, stores, agent);
    if (!drainer) return drainer.error();
    const auto is_dealt_with = [stores](const std::string& node, Millis fault) {
      return static_cast<bool>(with_files_of(stores.store_owner, [&] {
        return was_dealt_with(site_stores(stores), node, fault) ? Result<void>() : Error{};
      }));
    };
    channels.push_back(make_drain_channel(*drainer, is_dealt_with, agent.on_message));
  }
  return std::make_shared<Dispatcher>(std::move(channels), state_file, agent.on_message);
}

Result<AgentAlerts> start_agent_alerts(const AlertingSettings& alerting, const Rules& rules,
                                       const StoreSettings& stores, const AgentOptions& agent) {
  const auto made =
      make_dispatcher(alerting, stores, agent, agent.state_folder + "/alerts.json", agent.on_message);
  if (!made) return made.error();
  const std::shared_ptr<Dispatcher>& dispatcher = *made;
  return AgentAlerts{
      [&alerting, &rules, dispatcher](const JobFacts& facts) {
        return watch_live(facts, alerting.alerts, rules, dispatcher, /*is_wrapper=*/false);
      },
      // By then the scheduler has said which jobs there are.
      [dispatcher, from = time_since_boot() + 5 * kMinute](const std::vector<std::string>& jobs) {
        if (time_since_boot() >= from) resolve_orphans(*dispatcher, jobs);
      },
      [dispatcher] { dispatcher->flush(kSecond); },
      [dispatcher, boot = first_start_since_boot(agent)] { return standing_alerts(*dispatcher, boot); }};
}

}  // namespace fw
