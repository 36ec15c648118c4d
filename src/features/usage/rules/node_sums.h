#pragma once

#include <deque>
#include <functional>

#include "features/usage/rules/sum.h"

namespace fw {

// A sum for each node. Nodes that have had the same jobs share one, so a wide job costs little memory.
class NodeSums {
 public:
  // Its nodes get equal parts. False, with nothing added, if it has none or they are past the limit.
  bool add(std::string_view host_list, const GpuAllocation& allocation, const Hours& hours, double share,
           std::size_t job);
  bool is_past_limit() const { return is_past_limit_; }  // Of the last one.

  std::size_t size() const { return group_of_.size(); }
  void finish(const std::function<void(const std::string& node, const Tally&)>& visit);

 private:
  struct Group {
    TallySum sum;
    std::size_t nodes = 0;
    // While an allocation is added: how many of the nodes it has, and the group that those go to.
    std::size_t hit = 0;
    Group* heir = nullptr;
  };

  Names names_;
  std::deque<Group> groups_{1};   // The first stays empty, for nodes that have had no job.
  std::vector<Group*> group_of_;  // By a node's name.
  std::vector<Names::Id> nodes_;
  bool is_past_limit_ = false;
};

}  // namespace fw
