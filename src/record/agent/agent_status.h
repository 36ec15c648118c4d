#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/hardware/outage.h"
#include "record/agent/metrics/snapshot.h"
#include "record/agent/recording_output.h"

namespace fw {

// Keeps track of what does not answer the agent, and tells it with the agent's heartbeat: to the node's
// recording, to remote write and to /metrics.
class AgentStatus {
 public:
  explicit AgentStatus(const AgentNode& node) : node_(node) {}

  // Adds a document to `tick` for each outage that began or ended, and on a new day for each that goes on.
  void take(Tick& tick, Millis now);
  // Once the sources have been replaced, so that no stalled one will say that it has recovered.
  void forget_sources(Millis now);
  // By remote write, once for each heartbeat.
  void tell(const std::vector<StatusSample>& samples);
  // The agent is stopped on purpose.
  void stop();
  void describe(NodeSnapshot& snapshot) const;

 private:
  struct Open {
    Outage outage;
    bool ends_at_a_reading = false;
  };

  void begin(Outage outage, bool ends_at_a_reading);
  template <class Matches>
  void end(Millis now, Matches matches);
  void take(const Event& event);
  void take(const Batch& batch);
  void check_output(const char* name, bool is_up, Millis now);
  std::string spell(const char* name, Labels labels) const;
  void send(const char* name, Labels labels, double value) const;
  void send_heartbeat() const;

  const AgentNode& node_;
  std::vector<Open> open_;
  std::vector<Outage> changed_;
  std::map<Labels, Millis> events_;  // By the labels of their series: when each last happened.
  std::set<Labels> lost_gpus_;
  bool has_read_a_gpu_ = false;
  Millis heartbeat_ = 0, told_at_ = 0;
};

}  // namespace fw
