#pragma once

#include "record/agent/job_recording.h"

namespace fw {

// The node's own series, in a file for each day.
class NodeRecording {
 public:
  explicit NodeRecording(const AgentNode& node) : node_(node) {}

  Result<void> record(const Tick& machine, Millis now);
  void close(Millis now);

 private:
  const AgentNode& node_;
  std::optional<RecordingWriter> writer_;
  Millis day_ = 0;
};

}  // namespace fw
