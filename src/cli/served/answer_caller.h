#pragma once

#include "cli/context.h"
#include "server/served_command.h"

// The server's side of a served command: see caller.h. Each runs in a process of its own, which is `serve`
// started again. That has read the server's settings before it looks at what the caller sent.
namespace fw {

// `context` is that of `serve`.
RunCommand command_runner(const Context& context);

// In such a process.
bool has_caller(const Environment& environment);
Result<void> answer_caller(const Context& context, Settings settings);

}  // namespace fw
