#pragma once

#include <string>
#include <string_view>

#include "cli/command.h"
#include "cli/settings.h"
#include "render/terminal.h"

namespace fw {

enum class Format { kTable, kJson, kCsv };

// Everything that a command is given.
struct Context {
  Arguments arguments;
  Environment environment;
  Settings settings;
  Format format = Format::kTable;
  Millis now = 0;
  std::vector<std::string> settings_problems;

  Terminal terminal_on(int fd) const;
  Terminal terminal() const;
  Result<std::string> store_folder() const;
};

// To standard output. Fails if the text cannot all be written.
Result<void> print(std::string_view text);
// "flopwatch: TEXT" to standard error.
void complain(std::string_view text);

}  // namespace fw
