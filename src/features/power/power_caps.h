#pragma once

#include "os/files/fd.h"
#include "os/process/environment.h"
#include "os/process/user_process.h"
#include "sources/accelerators/power_control.h"

namespace fw {

// Changes caps, one process at a time. What must be undone is on the disk before anything changes.
class PowerCaps {
 public:
  // It first restores what a killed sweep left, and says so in `restored`.
  static Result<PowerCaps> open(const std::string& state_folder, const PowerControls& all,
                                std::vector<std::string>& restored);
  static bool has_something_to_restore(const std::string& state_folder);

  // All or none. Without `watts`, each gets its default.
  Result<void> set(const std::vector<PowerControl*>& gpus, std::optional<double> watts);
  // Turns on persistence mode where a cap that was set would go without it. Gives what to tell the user.
  std::vector<std::string> keep(const std::vector<PowerControl*>& gpus);

  struct SweepPlan {
    std::vector<std::string> command;
    std::optional<Account> account;
    std::vector<double> caps;  // Empty for five, from the default down to half of it.
    std::int64_t repeats = 1;
    bool output_to_stderr = false;
    std::function<void(const std::string&)> on_message;
  };
  // The caps are as before when it returns.
  Result<Sweep> sweep(const std::vector<PowerControl*>& gpus, SweepPlan plan);

 private:
  PowerCaps(std::string folder, Fd lock, const PowerControls& all)
      : folder_(std::move(folder)), lock_(std::move(lock)), all_(&all) {}

  Result<void> remember(const std::vector<PowerControl*>& gpus);
  Result<std::vector<std::string>> restore();

  std::string folder_;
  Fd lock_;
  const PowerControls* all_;
};

// Who runs a sweep's command: never root. Empty when we are not root, and so are that user already.
Result<std::optional<Account>> account_for_sweep(const Environment& environment, const std::string& named);

}  // namespace fw
