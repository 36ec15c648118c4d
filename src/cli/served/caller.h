#pragma once

#include <array>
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

// The options that name a file to write. The server prints such a file, and the user's side saves it.
inline constexpr std::array<const char*, 4> kFileOptions = {"--html", "--export", "--out", "--file"};

struct ServedFile {
  std::string option;
  std::string name;  // For where the user gave none.
  std::string content;
};

// As text, whatever it holds. The second takes several in a row.
std::string pack_file(const ServedFile& file);
std::vector<ServedFile> unpack_files(const std::string& packed);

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
