#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include <memory>
#include <optional>
#include "core/base/time.h"
#include "core/metrics/labels.h"
#include "os/net/url.h"
#include "os/process/environment.h"
#include "sources/python/stack_options.h"
#include "sources/workload/workload_inputs.h"

namespace fw {

class NvmlCoverage;

// Running totals of processes, those that have exited included.
struct UsageTotals {
  double cpu_seconds = 0;
  double disk_read = 0, disk_written = 0, file_read = 0, file_written = 0;
  double read_calls = 0, write_calls = 0;

  void add(const UsageTotals& other, double factor = 1);
};

// The process whose descendants are the job.
struct TreeRoot {
  pid_t pid = 0;
  // A shell that became us by exec hands down its children and their totals. They are not the job's.
  UsageTotals inherited;
  std::vector<pid_t> outsiders;
  // When we attach to a process, it is part of the job, and orphans do not return to it.
  bool is_member = false;
};

// What the sources need to know of the job that they measure.
struct WatchedJob {
  TreeRoot tree;
  Millis start = 0;
  std::string node;
  std::string host_root;  // Where the machine's /proc and /sys are. The tree is always read from ours.
  Environment environment;
  std::string gpus;  // The value of --gpus.
  bool has_other_ranks = false;
  std::optional<Url> dcgm_exporter;
  std::int64_t rank = 0, ranks = 1;  // Of the launch that this recorder is part of.
  WorkloadInputs workload;
  std::shared_ptr<NvmlCoverage> nvml;  // Shared by the accelerators' sources.

  bool is_whole_machine = false;  // For the agent, which knows the reservations and hands out the GPUs.
  std::string slurm_job;  // For `attach`: all of this job on the node is watched, in place of the tree.
  StackOptions stacks;

  // The folder in /proc of a process that has the job's cgroup and affinity.
  std::string process_folder() const { return tree.is_member ? std::to_string(tree.pid) : "self"; }
  bool owns(pid_t pid) const;
  // Sibling ranks are not our descendants, so among ranks only another user's process is a stranger.
  bool is_stranger(pid_t pid) const;

  Labels node_labels() const { return {{label::kNode, node}}; }
  Labels worker_labels() const { return {{label::kNode, node}, {label::kWorker, node}}; }
  // Readings of different parts add up to the worker's; those of one part count once.
  Labels part_labels(const std::string& part) const;
};

// Whether a variable such as CUDA_VISIBLE_DEVICES hides every device on purpose.
bool means_no_device(std::string_view list);

}  // namespace fw
