#pragma once

#include "record/agent/recording_output.h"

namespace fw {

// The node's own series, in a recording for each day.
class NodeRecording {
 public:
  explicit NodeRecording(const AgentNode& node) : node_(node) {}

  Result<void> record(const Tick& machine, Millis now);
  void close(const std::optional<Ending>& ending);

 private:
  Tick with_all_gpus(Tick tick) const;

  const AgentNode& node_;
  RecordingFacts facts_;
  std::optional<RecordingOutput> output_;
};

}  // namespace fw
