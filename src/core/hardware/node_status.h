#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/hardware/idle_clock.h"
#include "core/hardware/outage.h"

// The last that an agent has said of its node. It is small, so that thousands of nodes can be read at once.
namespace fw {

// A GPU that has worked is idle once it has done nothing for this long.
inline constexpr Millis kIdleAfter = kMinute;

// A GPU or a MIG slice.
struct GpuStatus {
  static constexpr const char* kKind = "gpu_status";
  Labels labels;
  std::string name, mig_uuid;
  IdleClock activity;
  std::optional<Millis> last_answer;  // With any reading. Some GPUs tell nothing of their activity.
  bool is_guessed = false;            // To be some job's.

  static void fields(auto& self, auto& field) {
    field("name", self.name);
    field("mig_uuid", self.mig_uuid);
    IdleClock::fields(self.activity, field);
    field("last_answer_ms", self.last_answer);
    field("guessed", self.is_guessed);
  }
};

// A job that has a GPU. Its texts are named as the labels of flopwatch_gpu_job_info are.
struct GpuHolder {
  static constexpr const char* kKind = "gpu_holder";
  Labels labels;
  std::string job, user, account, partition;
  std::optional<Millis> since;
  bool is_simulated = false;

  static void fields(auto& self, auto& field) {
    field("job_id", self.job);
    field("user", self.user);
    field("account", self.account);
    field("partition", self.partition);
    field("since_ms", self.since);
    field("simulated", self.is_simulated);
  }
};

// One that fires, or that has ended and left a fault behind.
struct AgentAlert {
  static constexpr const char* kKind = "alert";
  Labels labels;
  std::string rule, severity, job, user, account, message, advice;
  Millis start = 0, latest = 0;  // An event may have happened again since its alert's start.
  bool is_firing = false;
  bool is_fault = false;  // It calls for a drain, and the agent has seen no repair.

  static void fields(auto& self, auto& field) {
    field("rule", self.rule);
    field("severity", self.severity);
    field("job_id", self.job);
    field("user", self.user);
    field("account", self.account);
    field("message", self.message);
    field("advice", self.advice);
    field("start_ms", self.start);
    field("latest_ms", self.latest);
    field("firing", self.is_firing);
    field("fault", self.is_fault);
  }
};

struct NodeStatus {
  static constexpr const char* kKind = "node_status";
  std::string name;
  Millis last_seen = 0, interval = 0;
  bool was_stopped = false;        // On purpose.
  std::optional<bool> is_drained;  // Or cordoned. Empty where the agent does not know.
  std::vector<GpuStatus> gpus;
  std::vector<GpuHolder> holders;
  std::vector<AgentAlert> alerts;
  // Only from an engine, whose alerts have no words.
  std::vector<Outage> outages;
  std::vector<Event> events;

  bool is_simulated() const { return std::ranges::any_of(holders, &GpuHolder::is_simulated); }

  static void fields(auto& self, auto& field) {
    field("node", self.name);
    field("last_seen_ms", self.last_seen);
    field("interval_ms", self.interval);
    field("stopped", self.was_stopped);
    field("drained", self.is_drained);
  }
};

// Whether what is said of `whole`, a node, a board or a slice, is said of `gpu`.
inline bool includes_gpu(const Labels& whole, const Labels& gpu) {
  const auto agrees = [&](const char* name) {
    return !whole.contains(name) || whole.at(name) == label_value(gpu, name);
  };
  return agrees(label::kGpu) && agrees(label::kMig);
}

}  // namespace fw
