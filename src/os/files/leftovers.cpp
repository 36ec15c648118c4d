#include "os/files/leftovers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "core/base/text.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "os/process/process.h"

namespace fw {
namespace {

std::string scope_tag() { return fmt::format("{:08x}", stable_hash(pid_scope()) >> 32); }

// A user's own file must never pass for one of ours.
bool is_abandoned(std::string_view tag, Millis modified) {
  constexpr Millis kForgotten = 31 * kDay;
  const auto parts = split(tag, '-');
  const auto is_eight_hex = [](std::string_view part) {
    return part.size() == 8 && part.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  };
  const auto pid = parts.size() == 3 ? parse_integer(parts[1]) : std::nullopt;
  if (!(pid > 0) || !is_eight_hex(parts[0]) || !is_eight_hex(parts[2])) return false;
  return parts[0] == scope_tag() ? process_identity(static_cast<pid_t>(*pid)).empty()
                                 : wall_time() - modified > kForgotten;
}

}  // namespace

std::string owner_tag() { return fmt::format("{}-{}-{:08x}", scope_tag(), ::getpid(), random_bits() >> 32); }

void remove_abandoned(const std::string& folder, std::string_view prefix, std::string_view suffix) {
  for (const std::string& name : list_directory(folder).value_or({})) {
    if (name.size() <= prefix.size() + suffix.size() || !name.starts_with(prefix) || !name.ends_with(suffix))
      continue;
    const std::string path = fmt::format("{}/{}", folder, name);
    const std::string_view middle =
        std::string_view(name).substr(prefix.size(), name.size() - prefix.size() - suffix.size());
    const std::string_view tag = middle.substr(middle.rfind('.') + 1);
    struct stat status{};
    if (::lstat(path.c_str(), &status) == 0 && status.st_uid == ::geteuid() &&
        is_abandoned(tag, status.st_mtim.tv_sec * kSecond))
      static_cast<void>(remove_tree(path));
  }
}

CleanupProcess::CleanupProcess(std::string path) : path_(std::move(path)) {
  int ends[2] = {-1, -1};
  if (::pipe2(ends, O_CLOEXEC) != 0) return;
  const Fd cleanups_end(ends[0]);
  line_ = Fd(ends[1]);
  sigset_t all, before;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &before);
  pid_ = ::fork();
  if (pid_ == 0) {
    close_descriptors_except({cleanups_end.get()});
    for (char byte = 0; ::read(cleanups_end.get(), &byte, 1) < 0 && errno == EINTR;) {
    }
    ::_exit(remove_tree(path_) ? 0 : 1);
  }
  // Out of reach of a signal to the group. The child might not run until too late to do that itself.
  if (pid_ > 0) ::setpgid(pid_, pid_);
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
}

CleanupProcess::~CleanupProcess() {
  static_cast<void>(remove_tree(path_));
  if (pid_ <= 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

}  // namespace fw
