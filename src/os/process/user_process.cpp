#include "os/process/user_process.h"

#include <grp.h>
#include <pwd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <csignal>

#include "core/base/text.h"
#include "os/files/fd.h"

namespace fw {
namespace {

sigset_t held_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD})
    sigaddset(&set, signal);
  return set;
}

bool take_ids(const Account& account, bool may_regain_root = false) {
  return ::setgroups(account.groups.size(), account.groups.data()) == 0 &&
         ::setresgid(account.gid, account.gid, account.gid) == 0 &&
         ::setresuid(account.uid, account.uid, may_regain_root ? 0 : account.uid) == 0;
}

}  // namespace

Result<Account> find_account(const std::string& user) {
  const auto number = parse_integer(user);
  passwd found{}, *entry = nullptr;
  std::array<char, 16384> room;
  if (number) ::getpwuid_r(static_cast<uid_t>(*number), &found, room.data(), room.size(), &entry);
  if (!number) ::getpwnam_r(user.c_str(), &found, room.data(), room.size(), &entry);
  if (!entry) return misuse("there is no user {}", quoted_excerpt(user));
  Account account{entry->pw_uid,
                  entry->pw_gid,
                  {},
                  {{"HOME", entry->pw_dir}, {"USER", entry->pw_name}, {"LOGNAME", entry->pw_name}}};
  int count = 0;
  const std::string& name = account.variables.at("USER");
  ::getgrouplist(name.c_str(), account.gid, nullptr, &count);
  account.groups.resize(count, account.gid);
  ::getgrouplist(name.c_str(), account.gid, account.groups.data(), &count);
  return account;
}

Result<void> become(const Account& account) {
  return take_ids(account) ? Result<void>() : system_error("become", account.variables.at("USER"));
}

Result<void> become_except_for_tools(const Account& account) {
  return take_ids(account, /*may_regain_root=*/true) ? Result<void>()
                                                     : system_error("become", account.variables.at("USER"));
}

// The C library's own calls take a lock, to reach every thread.
void regain_root() {
  uid_t real = 0, effective = 0, saved = 0;
  if (::getresuid(&real, &effective, &saved) != 0 || saved != 0 || effective == 0) return;
  ::syscall(SYS_setresuid, 0, 0, 0);
  ::syscall(SYS_setresgid, 0, 0, 0);
}

void hold_stop_signals() {
  const sigset_t held = held_signals();
  ::sigprocmask(SIG_BLOCK, &held, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
}

Result<UserRun> run_as(const std::optional<Account>& account, const std::vector<std::string>& command,
                       bool output_to_stderr, Millis interval, const std::function<void()>& meanwhile) {
  const sigset_t held = held_signals();
  const timespec at_once{};
  for (int signal = SIGCHLD; signal == SIGCHLD;) {
    signal = ::sigtimedwait(&held, nullptr, &at_once);
    if (signal > 0 && signal != SIGCHLD) return UserRun{.was_interrupted = true};
  }
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  const pid_t child = ::fork();
  if (child < 0) return system_error("start", command[0]);
  if (child == 0) {
    constexpr int kCannotRun = 126, kNotFound = 127;
    if (account && !take_ids(*account)) ::_exit(kCannotRun);
    for (const auto& [name, value] : account ? account->variables : Fields())
      ::setenv(name.c_str(), value.c_str(), 1);
    if (output_to_stderr) ::dup2(STDERR_FILENO, STDOUT_FILENO);
    ::sigprocmask(SIG_UNBLOCK, &held, nullptr);
    ::execvp(arguments[0], arguments.data());
    ::_exit(errno == ENOENT ? kNotFound : kCannotRun);
  }

  UserRun run;
  const timespec pause{interval / kSecond, interval % kSecond * 1'000'000};
  while (::waitpid(child, &run.wait_status, WNOHANG) == 0) {
    meanwhile();
    siginfo_t info{};
    const int signal = ::sigtimedwait(&held, &info, &pause);
    if (signal <= 0 || signal == SIGCHLD) continue;
    run.was_interrupted = true;
    // What the terminal sends, the command got too.
    if (info.si_code != SI_KERNEL) ::kill(child, signal);
  }
  return run;
}

}  // namespace fw
