#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "server/identity.h"

namespace fw {

// What a command printed, and how it ended.
struct CommandOutcome {
  int status = 0;
  std::string output, messages;
};

// Runs the command that a request's query describes, within the viewer's rights.
using RunCommand = std::function<Result<CommandOutcome>(const Fields& query, const Viewer&,
                                                        const std::stop_token& abandoned)>;

}  // namespace fw
