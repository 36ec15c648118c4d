#pragma once

#include <vector>

#include "core/base/result.h"
#include "core/job/event.h"

namespace fw {

// Events of a node as a whole, beside the agent's recordings of it.

Result<void> record_node_events(const std::string& root, const std::string& node,
                                const std::vector<Event>& events, Millis now);

// Those that it wrote from `since` on.
std::vector<Event> read_node_events(const std::string& root, const std::string& node, Millis since);

std::vector<std::string> recorded_nodes(const std::string& root);

}  // namespace fw
