#include "features/now/now_alerts.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "analysis/conditions/condition_table.h"

namespace fw {
namespace {

bool is_same_alert(const AgentAlert& told, const Alert& judged) {
  const auto agrees = [&](const char* name) {
    return label_value(told.labels, name) == label_value(judged.labels, name);
  };
  return told.rule == judged.rule &&
         std::ranges::all_of(std::array{label::kGpu, label::kMig, label::kCollector, "code"}, agrees);
}

// An event reaches an engine before the agent's alert, which names the job that met it.
AgentAlert with_job_that_met_it(AgentAlert alert, const std::vector<GpuHolder>& holders) {
  const auto met_it = [&](const GpuHolder& holder) {
    return includes_gpu(alert.labels, holder.labels) && holder.since && *holder.since <= alert.start;
  };
  if (!is_gpu(alert.labels) || std::ranges::count_if(holders, met_it) != 1) return alert;
  const GpuHolder& holder = *std::ranges::find_if(holders, met_it);
  alert.job = holder.job;
  alert.user = holder.user;
  alert.account = holder.account;
  return alert;
}

void add_usual_words(AgentAlert& alert, const AlertSettings& settings) {
  const auto own = std::ranges::find(settings.rules, alert.rule, &AlertRule::name);
  const auto built_in = AlertId::find(alert.rule);
  const std::string meaning = built_in                      ? std::string((*built_in)->alert.meaning)
                              : own != settings.rules.end() ? own->text
                                                            : "",
                    code = label_value(alert.labels, "code");
  alert.message =
      fmt::format("{}{}.", meaning.empty() ? alert.rule : meaning, code.empty() ? "" : " (" + code + ")");
  if (built_in) alert.advice = (*built_in)->alert.advice;
}

}  // namespace

void complete_alerts(NodeStatus& status, const AlertSettings& settings, const Rules& rules,
                     const IsInService& is_in_service, Millis now) {
  const RecordedNode node{.name = status.name,
                          .last_seen = status.last_seen,
                          .interval = status.interval,
                          .was_stopped = status.was_stopped,
                          .outages = status.outages,
                          .events = status.events};
  NodeAlerts judge(settings, rules);
  static_cast<void>(judge.judge_unheld(node, {}, {now, now}));  // With no time to read, nothing can fail.
  judge.judge_agent(node, 0, now, is_in_service);
  for (const Alert& judged : judge.tracker.alerts()) {
    bool is_told = false;
    for (AgentAlert& told : status.alerts) {
      if (!is_same_alert(told, judged)) continue;
      is_told = true;
      told.message = judged.message;
      told.advice = judged.advice;
    }
    if (is_told) continue;
    const AgentAlert alert = as_agent_alert(judged, now);
    status.alerts.push_back(judged.last_event ? with_job_that_met_it(alert, status.holders) : alert);
  }
  for (AgentAlert& alert : status.alerts) {
    if (alert.message.empty()) add_usual_words(alert, settings);
  }
}

std::vector<Alert> firing_alerts(const std::vector<NodeStatus>& statuses, Millis now) {
  std::vector<Alert> alerts;
  for (const NodeStatus& node : statuses) {
    for (const AgentAlert& one : node.alerts) {
      // Nobody is there to resolve those of a silent agent.
      const bool is_outdated = now - node.last_seen > kHour && one.rule != outage_kind::kAgentSilent;
      if (!one.is_firing || is_outdated) continue;
      alerts.push_back({.rule = one.rule,
                        .severity = severity_named(one.severity).value_or(Severity::kWarning),
                        .labels = one.labels,
                        .job = one.job,
                        .user = one.user,
                        .account = one.account,
                        .start = one.start,
                        .message = one.message,
                        .advice = one.advice,
                        .leaves_node_unfit = one.is_fault,
                        .is_simulated = node.is_simulated()});
    }
  }
  std::ranges::stable_sort(alerts, {},
                           [](const Alert& alert) { return std::pair(alert.severity, -alert.start); });
  return alerts;
}

}  // namespace fw
