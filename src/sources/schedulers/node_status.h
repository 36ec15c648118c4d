#pragma once

#include <memory>
#include <set>
#include <string>

#include "formats/kubernetes/pod.h"
#include "formats/slurm/sinfo.h"
#include "sources/schedulers/kubernetes/kubernetes_api.h"

namespace fw {

// All of them, or with a `name` that one.
Result<SinfoNodes> list_slurm_nodes(Millis time_limit, const std::string& name = "");

// Whether Slurm has the node drained, down or in maintenance.
Result<bool> is_out_of_service_in_slurm(const std::string& node);

// Those that Slurm gives jobs: not drained, down, unreachable, in maintenance, rebooting or powered down.
Result<std::set<std::string>> slurm_nodes_in_service();

// Follows one Node object through the API server, on a thread of its own.
class NodeWatch {
 public:
  NodeWatch(KubernetesApi api, std::string node, std::function<void(const std::string&)> on_message);

  // As it was last seen.
  KubernetesNode node() const;

 private:
  struct State;
  std::shared_ptr<State> state_;  // Its thread is never joined.
};

}  // namespace fw
