#include "features/now/cluster_now.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/text.h"
#include "core/hardware/gpu_model.h"
#include "formats/slurm/hostlist.h"

namespace fw {
namespace {

void hide_others(ClusterNow& cluster, const MaySee& may_see) {
  for (NodeNow& node : cluster.nodes) {
    for (GpuNow& gpu : node.gpus) {
      for (GpuHolder& holder : gpu.holders) {
        if (!may_see(holder.user, holder.account)) holder.job = holder.user = holder.account = "";
      }
      std::ranges::stable_partition(gpu.holders, [](const GpuHolder& holder) { return !holder.job.empty(); });
    }
  }
  // A fault of the hardware is the node's, whichever job met it.
  std::erase_if(cluster.alerts, [&](const Alert& alert) {
    return !alert.job.empty() && !alert.leaves_node_unfit && !may_see(alert.user, alert.account);
  });
  for (Alert& alert : cluster.alerts) {
    if (!alert.job.empty() && !may_see(alert.user, alert.account))
      alert.job = alert.user = alert.account = "";
  }
  // Only who sees all may see a job of nobody's.
  if (!cluster.problems.empty() && !may_see("", ""))
    cluster.problems = {"Part of the store could not be read"};
}

void list_choices(ClusterNow& cluster) {
  std::set<std::string> names;
  for (const NodeNow& node : cluster.nodes) {
    cluster.partitions.insert(node.partitions.begin(), node.partitions.end());
    for (const GpuNow& gpu : node.gpus) {
      names.insert(gpu.name);
      for (const GpuHolder& holder : gpu.holders) cluster.users.insert(holder.user);
    }
  }
  for (const std::string& name : names) cluster.models.insert(gpu_model(name));
  cluster.models.erase("");
  cluster.users.erase("");
}

class GpuFilter {
 public:
  explicit GpuFilter(const NowFilter& filter) : filter_(filter) {}

  // It puts the wanted user's job first.
  bool keeps(GpuNow& gpu) {
    const auto is_wanted = [&](const GpuHolder& holder) {
      return (filter_.user.empty() || holder.user == filter_.user) &&
             (filter_.partition.empty() || holder.partition == filter_.partition);
    };
    std::ranges::stable_partition(gpu.holders, is_wanted);
    return (gpu.holders.empty() ? filter_.user.empty() : is_wanted(gpu.holders.front())) &&
           is_of_model(gpu.name);
  }

 private:
  bool is_of_model(const std::string& name) {
    const auto [known, is_new] = models_.try_emplace(name);
    if (is_new)
      known->second = filter_.model.empty() || gpu_model(name) == lower(filter_.model) ||
                      names_device(name, filter_.model);
    return known->second;
  }

  const NowFilter& filter_;
  std::map<std::string, bool> models_;
};

void keep_alerts_of_shown(ClusterNow& cluster) {
  std::map<std::string, const NodeNow*> shown;
  for (const NodeNow& node : cluster.nodes) shown[node.name] = &node;
  std::erase_if(cluster.alerts, [&](const Alert& alert) {
    const std::string& user = cluster.filter.user;
    const auto node = shown.find(label_value(alert.labels, label::kNode));
    if (node == shown.end() || (!user.empty() && !alert.user.empty() && alert.user != user)) return true;
    return is_gpu(alert.labels) && std::ranges::none_of(node->second->gpus, [&](const GpuNow& gpu) {
             return includes_gpu(alert.labels, gpu.labels);
           });
  });
}

void narrow(ClusterNow& cluster) {
  const NowFilter& filter = cluster.filter;
  if (!filter.nodes.empty())
    std::erase_if(cluster.nodes, [&](const NodeNow& node) { return !filter.nodes.contains(node.name); });
  const auto count_silent = [&] {
    return std::ranges::count(cluster.nodes, NodeNow::State::kSilent, &NodeNow::state);
  };
  const auto silent = count_silent();
  GpuFilter gpus(filter);
  std::vector<NodeNow> kept;
  for (NodeNow& node : cluster.nodes) {
    if (!filter.partition.empty() && !node.partitions.contains(filter.partition)) continue;
    for (GpuNow& gpu : std::exchange(node.gpus, {})) {
      if (gpus.keeps(gpu)) node.gpus.push_back(std::move(gpu));
    }
    if (!node.gpus.empty() || (filter.user.empty() && filter.model.empty())) kept.push_back(std::move(node));
  }
  cluster.nodes = std::move(kept);
  keep_alerts_of_shown(cluster);
  if (silent > count_silent())
    cluster.notes.push_back(
        fmt::format("The filter leaves out {}.", counted(silent - count_silent(), "silent node")));
  if (!filter.partition.empty() && !cluster.knows_partitions)
    cluster.notes.emplace_back(
        "Without sinfo, only the nodes that run a job of the partition are known to be in it.");
}

}  // namespace

Result<NowFilter> NowFilter::of(std::string partition, std::string model, std::string user,
                                std::string_view nodes) {
  const auto names = expand_hostlist(nodes);
  if (!names) return misuse("the list of nodes: {}", names.error().message);
  return NowFilter{std::move(partition), std::move(model), std::move(user), {names->begin(), names->end()}};
}

ClusterNow view_of(ClusterNow whole, const NowFilter& filter, const MaySee& may_see) {
  hide_others(whole, may_see);
  list_choices(whole);
  whole.filter = filter;
  if (!filter.is_empty()) narrow(whole);
  for (const std::string& problem : whole.problems)
    whole.notes.push_back(problem.ends_with('.') ? problem : problem + ".");
  return whole;
}

}  // namespace fw
