#include "cli/context.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "os/fd.h"

namespace fw {

Terminal Context::terminal_on(int fd) const {
  constexpr std::size_t kNarrowest = 60, kWidest = 110;
  Terminal look;
  look.colour = settings.color == "always" ||
                (settings.color == "auto" && ::isatty(fd) && environment.text("TERM") != "dumb");
  if (winsize size{}; ::ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    look.width = std::clamp<std::size_t>(size.ws_col, kNarrowest, kWidest);
  return look;
}

Terminal Context::terminal() const { return terminal_on(STDOUT_FILENO); }

Result<std::string> Context::store_folder() const {
  if (settings.store.empty())
    return fail("there is no store: set HOME or FLOPWATCH_STORE, or pass --store DIR");
  return settings.store;
}

Result<void> print(std::string_view text) {
  return write_all(STDOUT_FILENO, text) ? Result<void>() : system_error("write to", "standard output");
}

void complain(std::string_view text) {
  const std::string line = fmt::format("flopwatch: {}\n", text);
  std::string_view left = line;
  write_all(STDERR_FILENO, left);
}

}  // namespace fw
