#include "record/run/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include <sys/resource.h>
#include "core/base/text.h"
#include "formats/kernel/proc.h"
#include "os/files/kernel_file.h"
#include "os/process/process.h"
#include "record/run/command_process.h"
#include "record/run/helper_process.h"
#include "record/run/memory_opener.h"
#include "record/run/output_relay.h"
#include "record/run/signal_witness.h"
#include "record/run/stderr_queue.h"
#include "record/run/workload_plan.h"
#include "sources/host/processes/ancestry.h"

namespace fw {
namespace {

constexpr Millis kWaitForStore = 50;
constexpr Millis kExitDelay = 1700;
constexpr Millis kPollInterval = 100;
constexpr int kAnyChange = WNOHANG | WUNTRACED | WCONTINUED;

bool is_pending(int signal) {
  sigset_t pending;
  return ::sigpending(&pending) == 0 && sigismember(&pending, signal) == 1;
}

bool is_a_shells_foreground_job() {
  const Fd terminal(::open("/dev/tty", O_RDONLY | O_NOCTTY | O_CLOEXEC));
  return terminal && ::tcgetpgrp(terminal.get()) == ::getpid() && ::getsid(0) != ::getpid();
}

// Programs tell their parent that they are ready this way. Sent back, the signal would kill them.
void signal_parent(int signal) {
  const std::string status = read_or_empty(fmt::format("/proc/{}/status", ::getppid()));
  for (const char* set : {"SigCgt", "SigBlk"}) {
    const std::string_view mask = text_field(status, set).value_or("");
    const auto low_bits = parse_integer(mask.substr(mask.size() - std::min<std::size_t>(mask.size(), 8)), 16);
    if ((low_bits.value_or(0) >> (signal - 1) & 1) == 0) continue;
    ::kill(::getppid(), signal);
    return;
  }
}

class Supervisor {
 public:
  Supervisor(RunPlan plan, CommandProcess command, OutputRelay output)
      : plan_(std::move(plan)),
        command_(std::move(command)),
        output_(std::move(output)),
        signals_(open_signal_queue()) {}

  [[noreturn]] void run() {
    helper_ = HelperProcess::start_recorder(plan_, std::nullopt);
    if (helper_.pid < 0)
      stderr_.print("flopwatch: cannot start the recorder. The job runs, but is not recorded.\n");
    relay(kWaitForStore);
    command_.release();
    // When the command closes a pipe, its other end must see that at once.
    close_descriptors_except({STDERR_FILENO, signals_.get(), helper_.control.fd(), helper_.witness.fd(),
                              helper_.opener.fd(), output_.copy_fd(), output_.control_fd()});
    release_code_pages();  // From here on it only waits.
    while (!ending_) wait_for_news(signals_ ? -1 : kPollInterval);
    wait_for_output();
    helper_.control.send_ending(*ending_);
    has_told_recorder_ = true;
    wait_for_recorder();
    output_.flush(ending_->time + kExitDelay - plan_.clock.now());
    remove_own_step_file(plan_);
    stderr_.hand_over();
    end_like(*ending_);
  }

 private:
  void relay(Millis timeout) {
    const std::string message = helper_.control.receive(timeout);
    stderr_.print(message == kRecorderReady ? "" : message);
  }

  void wait_for_news(Millis timeout) {
    pollfd wanted[] = {{helper_.opener.fd(), POLLIN, 0},
                       {signals_.get(), POLLIN, 0},
                       {helper_.control.fd(), POLLIN, 0},
                       {stderr_.is_empty() ? -1 : STDERR_FILENO, POLLOUT, 0},
                       {ending_ && !has_told_recorder_ ? output_.control_fd() : -1, POLLIN, 0}};
    ::poll(wanted, std::size(wanted), static_cast<int>(timeout));
    if (wanted[0].revents == POLLIN) serve_as_opener(std::move(helper_.opener));
    if (wanted[0].revents != 0) helper_.opener = Channel();
    relay(0);
    while (const auto signal = next_signal(signals_)) {
      if (signal->ssi_signo != SIGCHLD && !ending_) pass_on(*signal);
      if (asks_to_end(signal->ssi_signo)) (ending_ ? is_in_a_hurry_ : was_asked_to_end_) = true;
    }
    reap();
  }

  // Without a relay the command would have waited for a slow reader itself, until a signal ended it. So that
  // is when it ends. The recorder then sees the last lines, and the summary follows them.
  void wait_for_output() {
    is_in_a_hurry_ |= ending_->signal && was_asked_to_end_;
    while (!output_.flush(is_in_a_hurry_ ? kPollInterval : 0) && !is_in_a_hurry_) {
      wait_for_news(signals_ ? -1 : kPollInterval);
      ending_->time = plan_.clock.now();
    }
  }

  void pass_on(const signalfd_siginfo& signal) {
    const int number = static_cast<int>(signal.ssi_signo);
    if (signal.ssi_code == SI_USER && static_cast<pid_t>(signal.ssi_pid) == ::getpid())
      return;  // Our own broken pipe.
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) asked_to_stop_ = true;
    if (number == SIGCONT) asked_to_stop_ = false;
    const bool from_terminal = signal.ssi_code == SI_KERNEL && number != SIGHUP && number != SIGALRM;
    if (number == SIGTSTP && command_is_stopped_) stop_with_command(number);
    if (!witness_saw(helper_.witness, signal).value_or(from_terminal)) {
      if (static_cast<pid_t>(signal.ssi_pid) == command_.pid() && (number == SIGUSR1 || number == SIGUSR2)) {
        signal_parent(number);
      } else if (signal.ssi_code == SI_QUEUE) {
        ::sigqueue(command_.pid(), number, sigval{.sival_int = signal.ssi_int});
      } else {
        ::kill(command_.pid(), number);
      }
      return;
    }
    // The witness may have seen a repeat that we have not read yet. They merge, as the kernel's do.
    if (number < SIGRTMIN) discard_pending(number);
    // Unwrapped, a command that makes itself a group's leader would still be in this group.
    const pid_t group = ::getpgid(command_.pid());
    if (group == command_.pid() && ::getpgrp() == ::getpid()) ::kill(-group, number);
  }

  // Children that we inherited stay unreaped, as they would without us: their CPU time is not the job's.
  pid_t next_changed_child(int& status, rusage& used) const {
    const std::vector<pid_t>& inherited = plan_.job.tree.outsiders;
    if (inherited.empty()) return ::wait4(-1, &status, kAnyChange, &used);
    std::vector<pid_t> children = children_of(::getpid());
    children.insert(children.end(), {command_.pid(), helper_.pid});
    for (const pid_t child : children) {
      const bool is_ours = child > 0 && std::count(inherited.begin(), inherited.end(), child) == 0;
      if (is_ours && ::wait4(child, &status, kAnyChange, &used) > 0) return child;
    }
    return 0;
  }

  void reap() {
    int status = 0;
    rusage used{};
    for (pid_t pid = 0; (pid = next_changed_child(status, used)) > 0;) {
      const bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
      if (pid == command_.pid() && !has_ended) {
        command_is_stopped_ = WIFSTOPPED(status);
        if (command_is_stopped_) stop_with_command(WSTOPSIG(status));
      } else if (pid == command_.pid()) {
        ending_ = ending_of(status, plan_.clock.now());
        ending_->largest_resident = static_cast<double>(used.ru_maxrss) * kKiB;
      } else if (pid == helper_.pid && has_ended) {
        replace_helper(status);
      }
    }
  }

  // A shell learns of Ctrl-Z from our stopping. But whoever sent SIGSTOP to the command alone will
  // wake it alone, and with no shell to wake us we would sleep for ever.
  void stop_with_command(int signal) const {
    if ((signal != SIGSTOP || asked_to_stop_ || is_a_shells_foreground_job()) && !is_pending(SIGCONT))
      raise_by_default(signal);
  }

  void replace_helper(int status) {
    for (std::string message; !(message = helper_.control.receive(0)).empty();) {
      if (message != kRecorderReady) stderr_.print(message);
    }
    const bool was_recorder = std::exchange(is_recorder_, false);
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    // A killed recorder stays dead: somebody, or the kernel, wanted it gone.
    if (was_recorder && signal != 0 && signal != SIGKILL && !std::exchange(has_crashed_, true)) {
      helper_ = HelperProcess::start_recorder(plan_, signal);
      is_recorder_ = true;
      if (has_told_recorder_) helper_.control.send_ending(*ending_);
      return;
    }
    if (was_recorder && signal != 0)
      stderr_.print(
          fmt::format("flopwatch: the recorder died ({}). The job goes on; its recording ends here.\n",
                      strsignal(signal)));
    if (was_recorder && signal == 0 && WEXITSTATUS(status) != 0)
      stderr_.print("flopwatch: the recorder ran out of memory. The job goes on; its recording ends here.\n");
    constexpr int kWitnessesTried = 16;
    helper_ = ending_ || ++witnesses_ > kWitnessesTried ? HelperProcess() : HelperProcess::start_witness();
  }

  void wait_for_recorder() {
    if (helper_.pid > 0) ::kill(helper_.pid, is_recorder_ ? SIGCONT : SIGKILL);
    while (helper_.pid > 0) {
      const Millis left = ending_->time + kExitDelay - plan_.clock.now();
      if (left <= 0) {
        stderr_.print(fmt::format(
            "flopwatch: not waiting for the recorder to finish. See: flopwatch report {}\n", plan_.facts.id));
        return;
      }
      wait_for_news(signals_ ? left : std::min(left, kPollInterval));
    }
  }

  RunPlan plan_;
  CommandProcess command_;
  OutputRelay output_;
  Fd signals_;
  StderrQueue stderr_;
  HelperProcess helper_;
  std::optional<Ending> ending_;
  bool is_recorder_ = true, has_crashed_ = false, asked_to_stop_ = false, command_is_stopped_ = false;
  bool was_asked_to_end_ = false, is_in_a_hurry_ = false, has_told_recorder_ = false;
  int witnesses_ = 0;
};

}  // namespace

Error supervise(RunOptions options) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // First, so that the plan does not count it among the job's processes.
  OutputRelay output = options.captures ? OutputRelay::start() : OutputRelay();
  options.captured_output = output.copy_path();
  RunPlan plan = RunPlan::make(std::move(options));
  plan_workload(plan);
  Fields variables;
  // A script may append to it without looking, so it is set even if no file could be made.
  if (!plan.own_step_file.empty() || plan.job.environment.text(kStepsVariable).empty())
    variables[kStepsVariable] = plan.own_step_file.empty() ? "/dev/null" : plan.own_step_file;
  auto command = CommandProcess::start(plan.options.command, variables, output.streams());
  if (!command) return command.error();
  output.close_streams();
  Supervisor(std::move(plan), std::move(*command), std::move(output)).run();
}

}  // namespace fw
