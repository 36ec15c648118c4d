#pragma once

#include <optional>

#include "formats/kubernetes/pod.h"
#include "record/agent/job_recording.h"

namespace fw {

// Tells the agent which jobs a scheduler has on the node.
class Tracker {
 public:
  virtual ~Tracker() = default;

  // Returns whether a job began or ended.
  virtual bool update(Millis now, bool is_thorough) = 0;
  // The jobs that have not ended.
  virtual std::vector<JobRecording*> recordings() = 0;
  // For how much of a GPU the job has.
  virtual void ask_again(const JobRecording& /*recording*/) {}
  // Whether a job has been given a MIG slice that may have been made for it, since the last call.
  virtual bool has_new_slices() { return false; }
  virtual std::optional<KubernetesNode> kubernetes_node() const { return std::nullopt; }
  // So that a later agent can go on with them.
  virtual void close_all() = 0;
  // Questions that the scheduler did not answer.
  virtual std::int64_t controller_errors() const = 0;
};

}  // namespace fw
