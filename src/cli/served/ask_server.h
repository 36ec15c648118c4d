#pragma once

#include <string>

#include "cli/context.h"

// The user's side of a served command: see caller.h.
namespace fw {

// Whether a server is set, and has all that the answer needs.
bool is_for_server(const Context& context);

// Prints what the command printed there, and ends as it did.
Result<void> run_on_server(const Context& context);
// The same as text, for a live view.
Result<std::string> screen_from_server(const Context& context);

}  // namespace fw
