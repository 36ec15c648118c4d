#pragma once

#include <memory>

#include "features/alerts/delivery/channels.h"

namespace fw {

// Tells each channel of each alert, once when it fires and once when it resolves. Each channel has a thread,
// so one that is down holds up neither the others nor the caller.
class Dispatcher {
 public:
  // Without a `state_file`, nothing outlasts us. `tell` may be called on any thread.
  Dispatcher(std::vector<AlertChannel> channels, std::string state_file, MessageCallback on_message);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher();

  // The same alert may come any number of times.
  void update(const std::vector<Alert>& alerts);

  // Those that have not resolved, with those from before a restart.
  std::vector<Alert> firing() const;

  // Those, and the events that left a node unfit in the last two weeks.
  std::vector<Alert> firing_or_unfit() const;

  // Returns whether all was delivered in time.
  bool flush(Millis patience);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace fw
