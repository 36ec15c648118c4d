#include "analysis/health/health_check.h"

#include <algorithm>

#include "analysis/conditions/condition_table.h"
#include "core/base/text.h"
#include "core/hardware/health.h"
#include "core/hardware/xid.h"
#include "core/job/document.h"

namespace fw {

std::string_view HealthCheck::status_name() const {
  constexpr std::string_view kNames[] = {"ok", "unknown", "warning", "fault"};
  return kNames[static_cast<int>(status)];
}

std::string HealthCheck::subject() const {
  if (is_gpu(labels)) return "GPU " + gpu_display_name(labels);
  return label_value(labels, label::kPort) + label_value(labels, label::kMount);
}

HealthCheck judge_event(const Event& event) {
  using enum HealthCheck::Status;
  const bool is_unfit = leaves_node_unfit(event);
  const bool is_harmless = event.fault_class == FaultClass::kUser || event.fault_class == FaultClass::kInfo;
  HealthCheck check{is_xid(event) ? CheckId("xid") : *CheckId::find(event.kind),
                    event.labels,
                    is_unfit      ? kFault
                    : is_harmless ? kOk
                                  : kWarning,
                    event.text,
                    std::string(action_for(event)),
                    is_unfit};
  check.event_kind = event.kind;
  if (event.fault_class == FaultClass::kUser) check.detail += " (a program's fault)";
  check.code = event.code;
  if (event.code) check.figures["code"] = std::to_string(*event.code);
  return check;
}

std::vector<Event> standing_events(const std::vector<Event>& events) {
  const auto tells_recovery = [](const Event& event) {
    return is_one_of(event.kind, {event_kind::kGpuRecovery, event_kind::kGpuRecovered}) ||
           (event.kind == event_kind::kXid && event.code == kRecoveryActionXid &&
            event.fault_class != FaultClass::kUnknown);
  };
  std::vector<Event> standing;
  for (auto event = events.begin(); event != events.end(); ++event) {
    const bool is_replaced =
        (tells_recovery(*event) || event->kind == event_kind::kAmdgpu) &&
        std::any_of(event + 1, events.end(), [&](const Event& later) {
          return (tells_recovery(later) && later.labels == event->labels) || is_cured_by(*event, later);
        });
    if (!is_replaced && !action_for(*event).empty()) standing.push_back(*event);
  }
  return standing;
}

bool is_from_kernel_log(const Event& event) {
  return is_xid(event) || (event.kind == event_kind::kGpuRecovery && !is_gpu(event.labels));
}

HealthChecks judge_documents(const std::vector<Document>& documents) {
  HealthChecks checks;
  for (const Document& document : documents) {
    if (const auto link = read_as<LinkStatus>(document)) checks.push_back(judge_link(*link));
    if (const auto test = read_as<DiagnosticResult>(document)) checks.push_back(judge_diagnostic(*test));
  }
  return checks;
}

}  // namespace fw
