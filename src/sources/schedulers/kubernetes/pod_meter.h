#pragma once

#include "sources/host/cgroups/cgroup_meter.h"

namespace fw {

// The cgroups of the node's pods, by uid, under either driver and either version.
std::map<std::string, JobCgroup> find_pod_cgroups(const std::string& host_root);

// What one pod uses. Its cgroup counts all of its containers, and outlives their restarts.
class PodMeter {
 public:
  PodMeter(std::string host_root, bool has_own_network)
      : host_root_(std::move(host_root)), has_own_network_(has_own_network) {}

  void follow(const JobCgroup& cgroup) { meter_.follow(cgroup); }
  bool has_cgroup() const { return !meter_.cgroup().members.empty(); }
  const std::string& cgroup_folder() const { return meter_.cgroup().members; }
  void sample(const Labels& labels, Readings& out);
  bool holds(pid_t pid) const;

 private:
  void add_throttling(const Labels& labels, Readings& out);
  void add_disks(const Labels& labels, Readings& out) const;
  void add_network(const Labels& labels, Readings& out) const;

  std::string host_root_;
  bool has_own_network_;
  CgroupMeter meter_;
  std::map<std::string, ShareMeter> throttling_;  // By cgroup.
  std::vector<pid_t> members_;
};

}  // namespace fw
