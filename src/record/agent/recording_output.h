#pragma once

#include "record/agent/gpu_table.h"
#include "record/agent/options.h"
#include "record/sampling/fanout.h"
#include "store/spool/spool.h"

namespace fw {

// What all recordings of the node share.
struct AgentNode {
  std::string name, cluster, state_folder;
  Millis interval = 0;
  Spool* spool = nullptr;    // Null when the store is an engine.
  Outbox* outbox = nullptr;  // Null without remote write.
  GpuTable gpus;
  std::vector<Document> inventory;  // Of all but the GPUs.
  bool knows_all_gpus = false;
  bool spool_is_full = false;
  MakeWatcher watch;
  bool reads_stacks = false;
  std::string host_root;
};

// Where one of the agent's recordings goes: a file in the spool, remote write, or both.
class RecordingOutput {
 public:
  RecordingOutput(const AgentNode& node, const RecordingFacts& facts) : node_(node), facts_(facts) {}

  // After the facts have changed.
  void update();
  // Alerts are judged on `certain`, where not all of the tick is.
  Result<void> write(Tick tick, const std::optional<Tick>& certain = {});
  // Without an ending, a later agent can go on with it.
  void close(Tick last, const std::optional<Ending>& ending, const std::optional<Tick>& certain = {});

 private:
  const AgentNode& node_;
  const RecordingFacts& facts_;
  std::optional<RecordingWriter> writer_;
  std::optional<Fanout> fanout_;  // From the first tick, when the facts are complete.
  Tick unwritten_;                // All but the samples of ticks that found no file.
  std::int64_t dropped_ticks_ = 0;
};

}  // namespace fw
