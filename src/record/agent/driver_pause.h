#pragma once

#include <future>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/job/event.h"
#include "formats/kubernetes/pod.h"
#include "sources/accelerators/nvidia/nvml/driver_hold.h"

namespace fw {

// Decides when the agent lets go of NVIDIA's driver, and when it takes it up again. A signal or the GPU
// Operator is obeyed at once. A drain or a GPU that needs a reset waits until no job has a GPU.
class DriverPause {
 public:
  enum class Step { kNothing, kRelease, kResume, kRestart };

  DriverPause(std::string node, Millis interval) : node_(std::move(node)), interval_(interval) {}

  // For a new set of sources. It releases the hold of the earlier ones.
  std::shared_ptr<DriverHold> new_hold();

  // SIGUSR1 and SIGUSR2. A job that gets a GPU later ends the request too.
  void request_release() { is_requested_ = true; }
  void end_request() { is_requested_ = false; }

  // Without a Kubernetes node it asks Slurm.
  Step update(Millis now, std::set<std::string> gpu_jobs, const std::optional<KubernetesNode>& kubernetes);
  std::vector<Event> take_events();

  // Slurm is asked only while no job has a GPU, so false is no answer.
  bool is_drained_in_slurm() const { return is_drained_; }
  bool is_paused() const { return is_paused_; }
  // False while a call that hangs keeps NVML open.
  bool has_let_go() const { return is_paused_ && !hold_->is_open; }
  bool is_probing() const { return probe_.valid(); }

 private:
  Millis time_between_questions() const;
  void follow_slurm(Millis now);
  std::optional<std::string> outside_reason(const std::optional<KubernetesNode>& kubernetes) const;
  Step release(Millis now, const std::string& reason);
  Step try_to_resume(Millis now);
  void follow_probe(Millis now);
  void add_event(Millis now, const char* kind, FaultClass fault_class, std::string text);

  std::string node_;
  Millis interval_;
  std::shared_ptr<DriverHold> hold_ = std::make_shared<DriverHold>();
  std::set<std::string> gpu_jobs_;
  bool is_requested_ = false, is_paused_ = false, is_drained_ = false, has_told_of_absence_ = false;
  std::future<std::optional<bool>> slurm_answer_;
  std::future<DriverState> probe_;
  Millis next_slurm_question_ = 0, next_probe_ = 0, probe_start_ = 0;
  bool has_probe_stalled_ = false;
  std::optional<Millis> wanted_since_;
  std::vector<Event> events_;
};

}  // namespace fw
