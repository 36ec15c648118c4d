#include "os/process/tool.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <set>

#include <sys/mman.h>
#include <algorithm>
#include "core/base/text.h"
#include "core/limits/recording.h"
#include "os/files/fd.h"
#include "os/files/files.h"
#include "os/files/read_tap.h"
#include "os/process/clock.h"
#include "os/process/user_process.h"

namespace fw {
namespace {

constexpr Millis kExitCheck = 20;

struct Running {
  std::mutex mutex;
  std::set<pid_t> sessions;
  std::set<pid_t> awaited;  // Until they are reaped.
  bool stopped = false;
  double cpu_seconds = 0;
};

Running& running() {
  static auto* const all = new Running;  // Never freed: threads that use it outlive main.
  return *all;
}

std::vector<char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> plain_environment(std::vector<std::string> entries) {
  entries.emplace_back("LC_ALL=C");
  const auto given = std::ssize(entries);
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view text = *entry, name = text.substr(0, text.find('=') + 1);
    if (std::none_of(entries.begin(), entries.begin() + given,
                     [&](const std::string& ours) { return ours.starts_with(name); }))
      entries.emplace_back(text);
  }
  return entries;
}

// Between fork and exec in a program with threads, so it allocates nothing.
[[noreturn]] void become_tool(char** arguments, char** environment, int output, int errors,
                              const char* folder) {
  constexpr int kCannotRun = 126;
  regain_root();
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(errors, STDERR_FILENO);
  ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
  if (::chdir(folder) == 0) ::execve(arguments[0], arguments, environment);
  ::_exit(kCannotRun);
}

pid_t start(const std::vector<std::string>& command, const ToolOptions& options, int output, int errors) {
  const std::vector<std::string> environment = plain_environment(options.environment);
  std::vector<char*> arguments = pointers_to(command), variables = pointers_to(environment);
  // What a tool leaves behind must come to us. The supervisor would take it for the job's.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const std::lock_guard lock(running().mutex);
  const pid_t pid = running().stopped ? -1 : ::fork();
  if (pid == 0)
    become_tool(arguments.data(), variables.data(), output, errors, options.keeps_folder ? "." : "/");
  if (pid > 0) running().sessions.insert(pid);
  if (pid > 0) running().awaited.insert(pid);
  return pid;
}

// It stays unreaped, so that its id cannot become another's.
bool has_exited(pid_t pid) {
  siginfo_t info{};
  return ::waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == pid;
}

void read_until_exit(pid_t pid, Fd& output, const ToolOptions& options, ToolRun& run) {
  const Millis time_limit = options.time_limit;
  const Millis deadline = time_since_boot() + time_limit;
  std::array<char, 16384> buffer;
  while (run.output.size() <= limit::kToolOutput.most) {
    const bool exited = has_exited(pid);
    pollfd wanted{output.get(), POLLIN, 0};
    if (::poll(&wanted, 1, exited ? 0 : output ? kExitCheck : 1) > 0) {
      const ssize_t count = ::read(output.get(), buffer.data(), buffer.size());
      if (count > 0 && !options.take) run.output.append(buffer.data(), count);
      if (const auto taken = count > 0 && options.take
                                 ? options.take({buffer.data(), static_cast<std::size_t>(count)})
                                 : Result<void>();
          !taken) {
        run.failure = taken.error().message;
        return;
      }
      if (count <= 0) output.close();
    } else if (exited) {
      return;
    }
    if (options.stop.stop_requested()) {
      run.failure = "was stopped";
      return;
    }
    run.timed_out = time_since_boot() > deadline;
    if (run.timed_out) break;
  }
  run.failure = run.timed_out ? "gave no answer in " + format_duration(time_limit)
                              : "printed " + limit::kToolOutput.refusal().message;
}

void kill_session(pid_t pid) {
  ::kill(pid, SIGKILL);
  ::kill(-pid, SIGKILL);
}

// One that is stuck in a driver holds us here, so that no second one piles up behind it.
int end_and_reap(pid_t pid, ToolRun& run) {
  {
    const std::lock_guard lock(running().mutex);
    kill_session(pid);
    running().sessions.erase(pid);
  }
  int status = 0;
  rusage used{};
  ::wait4(pid, &status, 0, &used);
  while (::waitpid(-pid, nullptr, 0) > 0) {
  }
  run.cpu_seconds = static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                    static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
  const std::lock_guard lock(running().mutex);
  running().cpu_seconds += run.cpu_seconds;
  running().awaited.erase(pid);
  // A daemon that a tool starts is left to run, and comes to us when it ends.
  for (siginfo_t ended{}; ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0 &&
                          !running().awaited.contains(ended.si_pid);
       ended = {})
    ::waitpid(ended.si_pid, nullptr, 0);
  return status;
}

}  // namespace

std::string find_tool(const std::string& name, const std::vector<std::string>& usual_folders) {
  const char* path = std::getenv("PATH");
  std::vector<std::string_view> folders = split(path ? path : "", ':');
  folders.insert(folders.end(), usual_folders.begin(), usual_folders.end());
  for (const std::string_view folder : folders) {
    std::string file = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && ::access(file.c_str(), X_OK) == 0 &&
        file_status(file).value_or(FileStatus{}).is_regular)
      return file;
  }
  return "";
}

ToolRun run_tool(const std::vector<std::string>& command, Millis time_limit) {
  const auto run = [&] { return run_tool(command, ToolOptions{time_limit}); };
  return read_tap() ? read_tap()->tool(command, run) : run();
}

ToolRun run_tool(const std::vector<std::string>& command, const ToolOptions& options) {
  const Fd errors(options.take ? ::memfd_create("errors", MFD_CLOEXEC) : -1);
  int ends[2] = {-1, -1};
  const bool has_pipe = ::pipe2(ends, O_CLOEXEC) == 0;
  Fd output(ends[0]), tools_end(ends[1]);
  const pid_t pid = has_pipe && (errors || !options.take)
                        ? start(command, options, tools_end.get(), (errors ? errors : tools_end).get())
                        : -1;
  if (pid < 0) return {.failure = "could not be started"};
  tools_end.close();
  ToolRun run;
  read_until_exit(pid, output, options, run);
  const int status = end_and_reap(pid, run);
  if (errors) {
    run.output.resize(options.errors_kept);
    run.output.resize(std::max<ssize_t>(0, ::pread(errors.get(), run.output.data(), options.errors_kept, 0)));
  }
  if (run.failure.empty() && WIFEXITED(status)) run.exit_code = WEXITSTATUS(status);
  if (run.failure.empty() && status != 0) {
    run.failure = WIFSIGNALED(status) ? fmt::format("died of signal {}", WTERMSIG(status))
                                      : fmt::format("failed with status {}", WEXITSTATUS(status));
  }
  return run;
}

void stop_tools() {
  const std::lock_guard lock(running().mutex);
  running().stopped = true;
  for (const pid_t pid : running().sessions) kill_session(pid);
}

double tools_cpu_seconds() {
  const std::lock_guard lock(running().mutex);
  return running().cpu_seconds;
}

}  // namespace fw
