#include "features/health/cluster_health.h"

namespace fw {

ClusterHealth restricted(ClusterHealth health, const MaySee& may_see) {
  std::erase_if(health.alerts, [&](const Alert& alert) {
    return !alert.job.empty() && !may_see(alert.user, alert.account);
  });
  health.problems.clear();
  for (NodeHistory& node : health.suspects.nodes) {
    for (auto* events : {&node.events, &node.evidence}) {
      for (NodeEvent& event : *events) {
        if ((event.job.empty() && event.user.empty()) || may_see(event.user, event.account)) continue;
        event.job = event.user = event.account = "";
        // A finding tells of the job's other nodes and ranks.
        if (event.fault_class == FaultClass::kUnknown && !event.code)
          event.text = "Seen in another user's job";
      }
    }
  }
  health.suspects.users = user_xids_in(health.suspects.nodes);
  return health;
}

}  // namespace fw
