#include "features/alerts/alerting.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "features/alerts/live_alerts.h"
#include "features/drain/node_repairs.h"
#include "os/process/clock.h"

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

}  // namespace

Result<std::shared_ptr<Dispatcher>> make_dispatcher(const AlertingSettings& alerting,
                                                    const StoreSettings& stores, const AgentOptions& agent,
                                                    const std::string& state_file,
                                                    const MessageCallback& terminal) {
  std::vector<AlertChannel> channels = make_channels(alerting.targets, alerting.mail, terminal);
  if (alerting.drain.is_enabled) {
    const auto drainer = make_drainer(alerting.drain, stores, agent);
    if (!drainer) return drainer.error();
    const auto is_dealt_with = [site = site_stores(stores)](const std::string& node, Millis fault) {
      return was_dealt_with(site, node, fault);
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
      [dispatcher] { dispatcher->flush(kSecond); }};
}

}  // namespace fw
