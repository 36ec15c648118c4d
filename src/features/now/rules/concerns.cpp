#include "features/now/rules/concerns.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

namespace fw {
namespace {

class Concerns {
 public:
  void add_node(const NodeNow& node) {
    // Nodes that fell silent together probably have one cause.
    const bool is_silent = node.state == NodeNow::State::kSilent;
    const auto since = is_silent ? node.last_seen : std::nullopt;
    add({.state = node.state_name(), .reason = node.reason, .since = since},
        since.value_or(0) / (10 * kMinute), node)
        .gpu_count += std::ssize(node.gpus);
  }

  void add_gpu(const NodeNow& node, const GpuNow& gpu) {
    const GpuHolder holder = gpu.holders.empty() ? GpuHolder() : gpu.holders.front();
    // Each node's fault is its own. So is the idle GPU of a job that the viewer may not know.
    const bool stands_alone =
        gpu.state == GpuNow::State::kSick || (gpu.state == GpuNow::State::kIdle && holder.job.empty());
    Concern& concern = add({.state = gpu.state_name(),
                            .job = holder.job,
                            .user = holder.user,
                            .reason = gpu.reason,
                            .since = gpu.since},
                           stands_alone ? nodes_seen_ : 0, node);
    ++concern.gpu_count;
    if (is_gpu(gpu.labels)) concern.gpus.push_back(gpu_display_name(gpu.labels));
  }

  void next_node() { ++nodes_seen_; }
  std::vector<Concern> all;

 private:
  Concern& add(const Concern& one, std::int64_t group, const NodeNow& node) {
    const auto [known, is_new] =
        places_.try_emplace({one.state, one.job, one.user, one.reason, group}, all.size());
    Concern& concern = is_new ? all.emplace_back(one) : all[known->second];
    concern.since = std::max(concern.since, one.since);
    if (concern.nodes.empty() || concern.nodes.back() != node.name) concern.nodes.push_back(node.name);
    return concern;
  }

  std::map<std::tuple<std::string, std::string, std::string, std::string, std::int64_t>, std::size_t> places_;
  std::int64_t nodes_seen_ = 0;
};

}  // namespace

NowTotals total_up(const std::vector<NodeNow>& nodes) {
  NowTotals totals{.nodes = std::ssize(nodes)};
  for (const NodeNow& node : nodes) {
    ++totals.nodes_by_state[static_cast<std::size_t>(node.state)];
    totals.gpus += std::ssize(node.gpus);
    for (const GpuNow& gpu : node.gpus) {
      ++totals.gpus_by_state[static_cast<std::size_t>(gpu.state)];
      totals.free_on_drained_nodes +=
          gpu.state == GpuNow::State::kFree && node.state == NodeNow::State::kDrained ? 1 : 0;
    }
  }
  return totals;
}

std::vector<Concern> concerns_among(const std::vector<NodeNow>& nodes, Millis now) {
  Concerns concerns;
  for (const NodeNow& node : nodes) {
    concerns.next_node();
    if (node.state != NodeNow::State::kUp) concerns.add_node(node);
    for (const GpuNow& gpu : node.gpus) {
      // The agent of a drained node lets go of the driver.
      const bool is_explained = gpu.state == GpuNow::State::kUnknown && node.state != NodeNow::State::kUp;
      if (gpu.state >= GpuNow::State::kIdle && !is_explained) concerns.add_gpu(node, gpu);
    }
  }
  std::ranges::stable_sort(concerns.all, {}, [now](const Concern& concern) {
    static constexpr std::array<std::string_view, 5> kOrder = {"silent", "sick", "unknown", "idle",
                                                               "drained"};
    const Millis age = now - concern.since.value_or(0);
    return std::pair(std::ranges::find(kOrder, concern.state) - kOrder.begin(),
                     concern.state == "idle" ? -age * concern.gpu_count : age);
  });
  return std::move(concerns.all);
}

}  // namespace fw
