#pragma once

#include <optional>
#include <string>

#include "core/base/message_callback.h"
#include "record/run/run_plan.h"
#include "record/sampling/fanout.h"
#include "store/recording/recording_writer.h"

namespace fw {

// A run's recording, kept safe: in the store if that can be written, else in a private folder
// under the temporary directory. Each trouble is told to the user once.
class JobOutput {
 public:
  JobOutput(const RunPlan& plan, MessageCallback on_message);

  bool is_open() const { return writer_.has_value(); }
  void write(const Tick& tick);
  // Whether the recording is whole, somewhere.
  bool finish(const Ending& ending);
  // Gives remote write and alerts a moment to deliver the rest.
  void wait_for_delivery(const std::optional<Ending>& ending);
  void close();

  const std::string& id() const { return facts_.id; }
  const std::string& store() const { return store_; }
  const std::string& folder() const { return folder_; }

 private:
  std::string folder_in(const std::string& store);
  Result<void> open_in(const std::string& store);
  void link_to_folder() const;
  bool rescue(const Error& cause);

  const RunPlan& plan_;
  MessageCallback on_message_;
  RecordingFacts facts_;
  std::string spare_store_, store_, folder_;
  std::optional<RecordingWriter> writer_;
  std::optional<Outbox> outbox_;
  std::optional<Fanout> fanout_;  // From the first tick, so that the command does not wait for it.
  Millis last_sealed_ = -kForever;
  bool told_of_failure_ = false;
};

}  // namespace fw
