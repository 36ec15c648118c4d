#pragma once

#include <map>
#include <set>

#include "analysis/assessment.h"
#include "analysis/findings/findings.h"
#include "core/hardware/health.h"

namespace fw {

// What a job's report has to say against its nodes, with its programs' own Xids.
std::vector<NodeEvent> node_events_of(const JobAssessment& job, const std::vector<Finding>& findings);

// Empty for an event that says nothing of a node's health.
std::optional<NodeEvent> as_node_event(const Event& event);

struct NodeHistory {
  std::string node;
  std::vector<NodeEvent> events;    // Oldest first.
  std::vector<NodeEvent> evidence;  // Those that speak against it, since it was last cleared.
  bool is_drained = false;          // By us, as far as we know.
  Millis repaired = 0;              // When it was last cleared or resumed.

  // Of the evidence, which must not be empty: the latest of the gravest kind.
  const NodeEvent& worst() const;
};

struct UserXids {
  std::string user;
  std::int64_t count = 0;
  std::set<std::string> jobs;
  std::set<std::int64_t> codes;
  Millis last = 0;
};

struct Suspects {
  TimeRange range;
  std::vector<NodeHistory> nodes;  // Suspects and others, by name.
  std::vector<UserXids> users;     // Most Xids first.

  std::vector<std::string> names() const;
};

// Most Xids first.
std::vector<UserXids> user_xids_in(const std::vector<NodeHistory>& nodes);

Suspects find_suspects(std::vector<NodeEvent> events, TimeRange range);

}  // namespace fw
