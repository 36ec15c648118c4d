#pragma once

#include <memory>

#include "core/base/message_callback.h"
#include "core/hardware/node_status.h"
#include "store/recording/recording_writer.h"

namespace fw {

// The agent records to a local folder. A thread of its own keeps a copy of each file in the shared store, and
// removes the local one once it is closed and the copy is safe. So a store that hangs or is away delays and
// loses nothing.
class Spool {
 public:
  struct Target {
    std::string folder, host_root;
    bool is_shared = false;     // The site's, which is taken to be on a filesystem of its own.
    Millis last_heartbeat = 0;  // Of the agent before this one.
    std::string owner;          // As whom root writes it.
  };
  struct Health {
    bool store_is_up = true;
    double closed_files = 0;  // That still wait.
  };

  // `folder` must be trusted. Files that an earlier agent left in it count as closed.
  Spool(std::string folder, Target store, MessageCallback on_message);

  Result<RecordingWriter> create(const RecordingFacts& facts);
  // Copying starts once the facts name the user.
  void follow(const RecordingWriter& writer, const RecordingFacts& facts);
  void hand_over(const RecordingWriter& closed);
  // The next round puts it in the store, in place of the one before.
  void post(const NodeStatus& status);
  // Starts a round of copying.
  void wake();
  // Waits for a round that starts now.
  void flush(Millis patience);

  Health health() const;
  double size() const;

 private:
  struct State;
  std::shared_ptr<State> state_;  // Its thread is never joined: it may be stuck on the store.
};

}  // namespace fw
