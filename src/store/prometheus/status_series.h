#pragma once

#include <vector>

#include "core/hardware/node_status.h"
#include "store/prometheus/engine.h"

// A node's status in an engine. Most of it is in the series that an agent sends anyway.
namespace fw {

struct StatusSample {
  const char *name, *help;
  Labels labels;
  double value = 0;
};

// The rest, for /metrics and remote write alike.
std::vector<StatusSample> status_samples(const NodeStatus& status);

// Of each node that has had an agent in the engine's history, without its outages and events.
std::vector<NodeStatus> read_node_statuses(Engine& engine);

}  // namespace fw
