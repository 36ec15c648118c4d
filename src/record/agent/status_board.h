#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/hardware/node_status.h"
#include "record/agent/job_recording.h"

namespace fw {

// Keeps what it takes to tell the node's status.
class StatusBoard {
 public:
  explicit StatusBoard(const AgentNode& node) : node_(node) {}

  void take(const Tick& tick, Millis time);
  NodeStatus status(const std::vector<JobRecording*>& jobs, std::vector<AgentAlert> alerts) const;

 private:
  bool is_recovered(const AgentAlert& alert) const;

  const AgentNode& node_;
  Millis last_sample_ = 0;
  std::map<std::string, GpuStatus> gpus_;     // By gpu_display_name.
  std::map<std::string, Millis> recoveries_;  // The same. The empty name stands for all.
};

}  // namespace fw
