#include "features/health/rules/suspects.h"

#include <algorithm>
#include <utility>

#include "core/hardware/xid.h"

namespace fw {
namespace {

constexpr std::int64_t kThoroughLevel = 3;

bool clears(const NodeEvent& event) {
  return event.kind == event_kind::kCleared ||
         (event.kind == event_kind::kDiagnosticPassed && event.code >= kThoroughLevel);
}

bool is_evidence(const NodeEvent& event) {
  return event.fault_class != FaultClass::kUser && event.fault_class != FaultClass::kInfo;
}

// The agent, `run` and `health` may each have seen one Xid.
bool repeats(const NodeEvent& event, const NodeEvent& earlier) {
  // An engine may have a node's event without its words.
  const bool reads_alike = event.text == earlier.text || event.text.empty() || earlier.text.empty();
  return (event.code || reads_alike) && event.kind == earlier.kind && event.code == earlier.code &&
         event.gpu == earlier.gpu && event.time - earlier.time <= kMinute &&
         (event.job.empty() || earlier.job.empty() || event.job == earlier.job);
}

void add_to(NodeHistory& history, NodeEvent event) {
  constexpr std::ptrdiff_t kLookBack = 64;
  auto& events = history.events;
  const auto since_cleared =
      std::find_if(events.rbegin(), events.rbegin() + std::min(kLookBack, std::ssize(events)), clears).base();
  const auto same = std::find_if(since_cleared, events.end(),
                                 [&](const NodeEvent& earlier) { return repeats(event, earlier); });
  if (same == events.end() || event.kind == event_kind::kDiagnosticPassed) {
    events.push_back(std::move(event));
  } else if (same->job.empty() && !event.text.empty()) {
    *same = std::move(event);
  }
}

}  // namespace

std::optional<NodeEvent> as_node_event(const Event& event) {
  using namespace event_kind;
  if (!is_xid(event) &&
      !is_one_of(event.kind, {kGpuLost, kGpuRecovery, kDeviceHealth, kDiagnosticPassed, kCleared, kDrained,
                              kResumed, "ecc", "link", "throttling", "health"}))
    return std::nullopt;
  if (!event.labels.contains(label::kNode)) return std::nullopt;
  return NodeEvent{event.time,
                   label_value(event.labels, label::kNode),
                   gpu_display_name(event.labels),
                   event.kind,
                   event.code,
                   event.fault_class,
                   event.text};
}

std::vector<NodeEvent> node_events_of(const JobAssessment& job, const std::vector<Finding>& findings) {
  std::vector<NodeEvent> events;
  if (job.job.simulated || !job.job.dated) return events;
  for (const Event& event : job.events) {
    if (auto told = as_node_event(event)) events.push_back(std::move(*told));
  }
  for (const Finding& finding : findings) {
    for (const Labels& place : finding.at_fault) {
      if (!finding.id->history.empty() && place.contains(label::kNode))
        events.push_back({job.lived.end,
                          label_value(place, label::kNode),
                          gpu_display_name(place),
                          std::string(finding.id->history),
                          {},
                          FaultClass::kUnknown,
                          finding.message});
    }
  }
  for (NodeEvent& event : events) {
    event.job = job.job.id;
    event.user = job.job.user;
    event.account = job.job.account.empty() ? job.allocation.account : job.job.account;
  }
  return events;
}

std::vector<std::string> Suspects::names() const {
  std::vector<std::string> found;
  for (const NodeHistory& history : nodes) {
    if (!history.evidence.empty()) found.push_back(history.node);
  }
  return found;
}

const NodeEvent& NodeHistory::worst() const {
  const auto gravity = [](const NodeEvent& event) {
    const bool is_unfit = leaves_node_unfit(
        {.kind = event.kind, .code = event.code, .fault_class = event.fault_class, .text = event.text});
    return std::pair(is_unfit, event.fault_class == FaultClass::kHardware);
  };
  return *std::max_element(evidence.rbegin(), evidence.rend(),
                           [&](const NodeEvent& a, const NodeEvent& b) { return gravity(a) < gravity(b); });
}

std::vector<UserXids> user_xids_in(const std::vector<NodeHistory>& nodes) {
  std::map<std::string, UserXids> by_user;
  for (const NodeHistory& node : nodes) {
    for (const NodeEvent& event : node.events) {
      if (event.fault_class != FaultClass::kUser || event.user.empty()) continue;
      UserXids& xids = by_user.try_emplace(event.user, UserXids{event.user}).first->second;
      ++xids.count;
      xids.jobs.insert(event.job);
      xids.codes.insert(event.code.value_or(0));
      xids.last = std::max(xids.last, event.time);
    }
  }
  std::vector<UserXids> users;
  users.reserve(by_user.size());
  for (auto& [name, xids] : by_user) users.push_back(std::move(xids));
  std::ranges::stable_sort(users, std::ranges::greater(), &UserXids::count);
  return users;
}

Suspects find_suspects(std::vector<NodeEvent> events, TimeRange range) {
  std::ranges::stable_sort(events, {}, &NodeEvent::time);
  std::map<std::string, NodeHistory, decltype(&natural_less)> nodes(natural_less);
  for (NodeEvent& event : events) {
    NodeHistory& history = nodes.try_emplace(event.node, NodeHistory{event.node}).first->second;
    add_to(history, std::move(event));
  }
  Suspects suspects{range};
  for (auto& [name, history] : nodes) {
    for (const NodeEvent& event : history.events) {
      if (clears(event)) history.evidence.clear();
      if (clears(event) || event.kind == event_kind::kResumed) history.repaired = event.time;
      if (is_evidence(event)) history.evidence.push_back(event);
      if (is_one_of(event.kind, {event_kind::kDrained, event_kind::kResumed}))
        history.is_drained = event.kind == event_kind::kDrained;
    }
    suspects.nodes.push_back(std::move(history));
  }
  suspects.users = user_xids_in(suspects.nodes);
  return suspects;
}

}  // namespace fw
