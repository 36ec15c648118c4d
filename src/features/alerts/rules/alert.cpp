#include "features/alerts/rules/alert.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/hardware/outage.h"

namespace fw {

std::string Alert::identity() const {
  std::string text = fmt::format("{}\n{}\n{}", rule, job, user);
  for (const auto& [name, value] : labels) text += fmt::format("\n{}={}", name, value);
  return text;
}

std::string Alert::subject() const {
  const std::string node = label_value(labels, label::kNode), worker = label_value(labels, label::kWorker);
  if (labels.contains(label::kStore)) return labels.at(label::kStore);
  std::string part = is_gpu(labels) ? "GPU " + gpu_display_name(labels)
                     : labels.contains(label::kRank)
                         ? "rank " + labels.at(label::kRank)
                         : label_value(labels, label::kPort) + label_value(labels, label::kMount) +
                               label_value(labels, label::kOperation) + (worker == node ? "" : worker);
  return part.empty() || node.empty() ? part + node : fmt::format("{} of {}", part, node);
}

AgentAlert as_agent_alert(const Alert& alert, Millis now) {
  return {.labels = alert.labels,
          .rule = alert.rule,
          .severity = std::string(severity_name(alert.severity)),
          .job = alert.job,
          .user = alert.user,
          .account = alert.account,
          .message = alert.message,
          .advice = alert.advice,
          .start = alert.start,
          .latest = alert.last_event.value_or(alert.start),
          .is_firing = alert.is_firing(now),
          .is_fault = alert.leaves_node_unfit && (alert.last_event || alert.is_firing(now))};
}

bool AlertSettings::is_on(std::string_view rule) const {
  const auto names = [&](const std::vector<std::string>& list) {
    return std::any_of(list.begin(), list.end(), [&](const std::string& name) {
      return name == rule || (name == "scorecard" && rule.starts_with("scorecard_"));
    });
  };
  const auto built_in = AlertId::find(rule);
  return !names(disable) && (!built_in || (*built_in)->alert.is_on || names(enable));
}

Millis AlertSettings::reach() const {
  Millis longest = 15 * step;
  for (const AlertRule& rule : rules) longest = std::max(longest, rule.window);
  return longest + 5 * step;
}

}  // namespace fw
