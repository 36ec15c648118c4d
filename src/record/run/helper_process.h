#pragma once

#include <sys/types.h>

#include <optional>

#include "record/run/channel.h"
#include "record/run/run_plan.h"

namespace fw {

// The recorder's first message: the job exists in the store. Later ones are text for the user.
inline constexpr std::string_view kRecorderReady{"\0", 1};

// The supervisor's second child: the recorder, which is also the witness of signals, or a witness
// alone once the recorder is gone. It holds none of the command's descriptors.
struct HelperProcess {
  pid_t pid = -1;
  Channel control;  // Closed for a witness alone.
  Channel witness;
  Channel opener;  // For serve_as_opener, once the recorder first asks.

  // All signals must be blocked. If no process can be started, `pid` is -1.
  static HelperProcess start_recorder(const RunPlan& plan, std::optional<int> crash_signal);
  static HelperProcess start_witness();
};

}  // namespace fw
