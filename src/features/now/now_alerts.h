#pragma once

#include <vector>

#include "analysis/rules/site.h"
#include "core/hardware/node_status.h"
#include "features/alerts/node_alerts.h"

namespace fw {

// Adds to the agent's own alerts those that a reader can judge: of its silence, and of what an engine has of
// its outages and events. Each then has words.
void complete_alerts(NodeStatus& status, const AlertSettings& settings, const Rules& rules,
                     const IsInService& is_in_service, Millis now);

// Those that fire, the gravest and then the newest first.
std::vector<Alert> firing_alerts(const std::vector<NodeStatus>& statuses, Millis now);

}  // namespace fw
