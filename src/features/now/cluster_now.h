#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/result.h"
#include "core/job/may_see.h"
#include "features/alerts/rules/alert.h"
#include "features/now/rules/node_now.h"

namespace fw {

// Empty fields match everything.
struct NowFilter {
  std::string partition, model, user;
  std::set<std::string> nodes;

  // `nodes` is a list such as gpu[01-04].
  static Result<NowFilter> of(std::string partition, std::string model, std::string user,
                              std::string_view nodes);
  bool is_empty() const { return partition.empty() && model.empty() && user.empty() && nodes.empty(); }
};

// The answer behind `top --cluster` and the page's Now view.
struct ClusterNow {
  Millis time = 0;
  std::vector<NodeNow> nodes;         // By name.
  std::vector<Alert> alerts;          // That fire. The gravest first.
  std::vector<std::string> problems;  // What could not be read. They may name the store's files.
  bool knows_partitions = false;      // Of nodes without jobs too.
  bool has_agents = false;            // Any that has ever written to the store.
  bool is_simulated = false;

  // These are set by `view_of`.
  NowFilter filter;
  std::set<std::string> partitions, models, users;  // That the viewer can choose from.
  std::vector<std::string> notes;
};

// What a viewer may know of the cluster, and of that what passes the filter. Everyone may know that a GPU is
// held, but not by whom.
ClusterNow view_of(ClusterNow whole, const NowFilter& filter, const MaySee& may_see);

}  // namespace fw
