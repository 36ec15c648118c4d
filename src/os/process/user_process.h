#pragma once

#include <sys/types.h>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/result.h"
#include "core/base/time.h"
#include "core/metrics/labels.h"

namespace fw {

// For a program that may be root, and runs someone's command.
struct Account {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  Fields variables;  // HOME, USER and LOGNAME.
};

// By name or number.
Result<Account> find_account(const std::string& user);
// For good.
Result<void> become(const Account& account);
// For root. The tools that it runs are root again, since Slurm tells them more and lets them act.
Result<void> become_except_for_tools(const Account& account);
// Undoes that, if it was done. It is safe between fork and exec.
void regain_root();

// From now on they end `run_as` instead of us. Call it before any thread starts.
void hold_stop_signals();

struct UserRun {
  int wait_status = 0;
  bool was_interrupted = false;
};

// Calls `meanwhile` about every `interval`. A signal to stop is passed on, and the command is waited for.
Result<UserRun> run_as(const std::optional<Account>& account, const std::vector<std::string>& command,
                       bool output_to_stderr, Millis interval, const std::function<void()>& meanwhile);

}  // namespace fw
