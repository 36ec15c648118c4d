#include "features/health/cluster_health.h"

namespace fw {

ClusterHealth restricted(ClusterHealth health, const MaySee& may_see) {
  std::erase_if(health.alerts, [&](const Alert& alert) {
    return !alert.job.empty() && !may_see(alert.user, alert.account);
  });
  std::erase_if(health.suspects.users, [&](const UserXids& xids) { return !may_see(xids.user, ""); });
  health.problems.clear();
  for (NodeHistory& node : health.suspects.nodes) {
    for (auto* events : {&node.events, &node.evidence}) {
      for (NodeEvent& event : *events) {
        if (event.job.empty() || may_see(event.user, event.account)) continue;
        event.job = event.user = event.account = "";
        // A finding tells of the job's other nodes and ranks.
        if (event.fault_class == FaultClass::kUnknown && !event.code)
          event.text = "Seen in another user's job";
      }
    }
  }
  return health;
}

}  // namespace fw
