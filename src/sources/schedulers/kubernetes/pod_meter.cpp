#include "sources/schedulers/kubernetes/pod_meter.h"

#include <algorithm>

#include "core/base/text.h"
#include "formats/kernel/cgroup.h"
#include "formats/kernel/proc.h"
#include "os/files/files.h"

namespace fw {
namespace {

// From "podUID" or "kubepods-burstable-podU_ID.slice".
std::string uid_in(std::string_view name) {
  if (name.ends_with(".slice")) name = name.substr(0, name.rfind('.')).substr(name.rfind('-') + 1);
  return name.starts_with("pod") && name.size() > 3 ? replace_all(name.substr(3), "_", "-") : "";
}

// It stops at a pod, in which a container could make any folder.
void find_pods(const std::string& folder, int depth, Fields& folders) {
  constexpr int kDepthOfPods = 3;
  for (const std::string& name : list_subfolders(folder)) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (const std::string uid = depth > 0 ? uid_in(name) : ""; !uid.empty()) {
      folders[uid] = path;
    } else if (depth < kDepthOfPods &&
               (name.starts_with("kube") || (depth > 0 && is_one_of(name, {"burstable", "besteffort"})))) {
      find_pods(path, depth + 1, folders);
    }
  }
}

Fields pods_under(const std::string& mount) {
  Fields folders;
  find_pods(mount, 0, folders);
  return folders;
}

}  // namespace

std::map<std::string, JobCgroup> find_pod_cgroups(const std::string& host_root) {
  std::map<std::string, JobCgroup> pods;
  for (const auto& [name, controller] : {std::pair("cpuacct", &JobCgroup::cpu),
                                         {"memory", &JobCgroup::memory},
                                         {"blkio", &JobCgroup::block_io}}) {
    const std::string mount = cgroup_mount(host_root, name);
    if (path_exists(mount + "/cgroup.controllers")) continue;
    for (const auto& [uid, folder] : pods_under(mount)) pods[uid].members = pods[uid].*controller = folder;
  }
  if (!pods.empty()) return pods;
  for (const auto& [uid, folder] : pods_under(cgroup_mount(host_root, "")))
    pods[uid] = JobCgroup::unified(folder);
  return pods;
}

// A limit is set on each container and on their sum, and the tightest one counts.
void PodMeter::add_throttling(const Labels& labels, Readings& out) {
  const std::string& pod = meter_.cgroup().cpu;
  if (pod.empty()) return;
  std::vector<std::string> names = list_subfolders(pod);
  names.emplace_back(".");
  std::erase_if(throttling_, [&](const auto& entry) { return std::ranges::count(names, entry.first) == 0; });
  std::optional<double> worst;
  for (const std::string& name : names) {
    const std::string stat = read_or_empty(fmt::format("{}/{}/cpu.stat", pod, name));
    const auto throttled = number_field(stat, "nr_throttled"), periods = number_field(stat, "nr_periods");
    if (throttled && periods) worst = std::max(worst, throttling_[name].update(*throttled, *periods));
  }
  out.add(labels, "cpu_throttled", worst);
}

void PodMeter::add_disks(const Labels& labels, Readings& out) const {
  const JobCgroup& cgroup = meter_.cgroup();
  const auto read = [&](const char* v1_name) {
    return read_file(cgroup.block_io + (cgroup.v2 ? "/io.stat" : v1_name));
  };
  if (cgroup.block_io.empty()) return;
  if (const auto text = read("/blkio.throttle.io_service_bytes_recursive")) {
    const BlockOperations bytes = parse_block_bytes(*text);
    out.add(labels, "disk_read_total", bytes.reads);
    out.add(labels, "disk_write_total", bytes.writes);
  }
  if (const auto text = read("/blkio.throttle.io_serviced_recursive")) {
    const BlockOperations operations = parse_block_operations(*text);
    out.add(labels, "disk_reads", operations.reads);
    out.add(labels, "disk_writes", operations.writes);
  }
}

void PodMeter::add_network(const Labels& labels, Readings& out) const {
  for (const pid_t pid : members_) {
    std::optional<double> received, sent;
    for (const DeviceBytes& device :
         parse_net_dev(read_or_empty(fmt::format("{}/proc/{}/net/dev", host_root_, pid)))) {
      if (device.name == "lo") continue;
      received = received.value_or(0) + device.in;
      sent = sent.value_or(0) + device.out;
    }
    out.add(labels, "network_rx_total", received);
    out.add(labels, "network_tx_total", sent);
    if (received) return;
  }
}

void PodMeter::sample(const Labels& labels, Readings& out) {
  if (!has_cgroup()) return;
  meter_.sample(labels, out);
  add_throttling(labels, out);
  add_disks(labels, out);
  members_ = cgroup_members(meter_.cgroup().members);
  if (!members_.empty()) out.add(labels, "process_count", static_cast<double>(members_.size()));
  if (has_own_network_) add_network(labels, out);
}

bool PodMeter::holds(pid_t pid) const { return std::ranges::count(members_, pid) > 0; }

}  // namespace fw
