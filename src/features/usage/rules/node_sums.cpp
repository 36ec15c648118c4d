#include "features/usage/rules/node_sums.h"

#include <algorithm>
#include <unordered_map>

#include "core/limits/cluster.h"
#include "formats/slurm/hostlist.h"

namespace fw {

bool NodeSums::add(std::string_view host_list, const GpuAllocation& allocation, const Hours& hours,
                   double share, std::size_t job) {
  nodes_.clear();
  bool fits = true;
  const bool is_listed = visit_nodes(host_list, [&](const std::string& name) {
    const Names::Id node = group_of_.size() > limit::kHostNames.most ? names_.find(name) : names_.id_of(name);
    if (node >= group_of_.size()) group_of_.resize(node + 1, &groups_.front());
    fits &= node != 0;
    nodes_.push_back(node);
  });
  is_past_limit_ = !is_listed || !fits;
  if (is_past_limit_ || nodes_.empty()) return false;
  std::sort(nodes_.begin(), nodes_.end());
  nodes_.erase(std::unique(nodes_.begin(), nodes_.end()), nodes_.end());

  for (const Names::Id node : nodes_) ++group_of_[node]->hit;
  for (const Names::Id node : nodes_) {
    Group& group = *group_of_[node];
    if (const std::size_t hit = std::exchange(group.hit, 0); hit > 0) {
      group.heir = hit == group.nodes ? &group : &groups_.emplace_back(Group{group.sum, hit});
      if (hit < group.nodes) group.nodes -= hit;
      group.heir->sum.add(allocation, hours, share / static_cast<double>(nodes_.size()), job);
    }
    group_of_[node] = group.heir;
  }
  return true;
}

void NodeSums::finish(const std::function<void(const std::string&, const Tally&)>& visit) {
  std::unordered_map<const Group*, Tally> shared;
  for (Names::Id node = 1; node < group_of_.size(); ++node) {
    Group& group = *group_of_[node];
    if (group.nodes == 1) visit(names_[node], group.sum.finish());
    if (group.nodes < 2) continue;
    const auto [tally, is_new] = shared.try_emplace(&group);
    if (is_new) tally->second = group.sum.finish();
    visit(names_[node], tally->second);
  }
}

}  // namespace fw
