#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/conditions/condition.h"
#include "core/hardware/node_status.h"
#include "core/job/job.h"
#include "core/metrics/labels.h"
#include "core/metrics/metric.h"

namespace fw {

// A condition, or a site's own rule, with a start and an end.
struct Alert {
  std::string rule;
  Severity severity = Severity::kWarning;
  Labels labels;  // What it is about. Empty for the whole job.
  std::string job, job_name, user, account;
  Millis start = 0;
  std::optional<Millis> end;         // That of an event is set at once, and lies ahead.
  std::optional<Millis> last_event;  // Of an event's alert: when it last happened.
  std::string message, advice;
  std::string why_ended;            // Where it ended without a recovery.
  std::optional<double> reference;  // What it compares with, which stays as it was while it fires.
  bool leaves_node_unfit = false;
  bool is_simulated = false;

  bool is_firing(Millis now) const { return !end || *end > now; }

  // The same each time that it fires.
  std::string identity() const;

  // "GPU 3 of node7", or nothing.
  std::string subject() const;
};

// As a node's status has it.
AgentAlert as_agent_alert(const Alert& alert, Millis now);

// One of [[alerts.rules]].
struct AlertRule {
  std::string name, expression, text;
  Millis window = 0, duration = 0;
  Severity severity = Severity::kWarning;
  std::vector<const Metric*> metrics;  // That the expression names.
};

struct AlertSettings {
  Millis step = kMinute;  // Between judgements.
  double drop = 0.1;
  Millis drop_for = 15 * kMinute, baseline = 12 * kHour, idle_for = kHour;
  std::vector<std::string> enable, disable;
  std::vector<AlertRule> rules;

  bool is_on(std::string_view rule) const;

  // How long an outage lasts before it fires.
  Millis patience() const { return 2 * step; }

  // How far back a judgement reads samples.
  Millis reach() const;
};

}  // namespace fw
