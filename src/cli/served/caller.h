#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/command.h"
#include "server/identity.h"

// A user who cannot read the store sends their command to the server, which runs the same code for them.
namespace fw {

// For whom the server runs a command.
struct Caller {
  Viewer viewer;
  bool wants_colour = false;
  std::size_t columns = 0;  // Of their terminal, if they have one.
};

// The one option of a served command that names a file. The server prints the page, and the user's side
// saves it.
inline constexpr const char* kPageOption = "--html";

// Whether a server may run it: it only reads, and keeps to Context::open_store and Context::may_see.
bool is_served(const Arguments& arguments);
// Whether that is an option of its own that touches nothing of the machine that runs it.
bool is_served(const Command& command, const std::string& option);

// The query of the route `command`, and the reverse. The second takes no option that is not served, and its
// errors are the caller's.
Fields query_of(const Arguments& arguments);
Result<Arguments> arguments_in(const Fields& query, const Command& command);

// Texts as one, whatever they hold, and the reverse.
std::string pack_texts(const std::vector<std::string>& texts);
std::vector<std::string> unpack_texts(const std::string& packed);

}  // namespace fw
