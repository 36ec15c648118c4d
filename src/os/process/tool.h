#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/base/result.h"
#include "core/base/time.h"

namespace fw {

// Other people's programs, such as a vendor's tool.

// On our own PATH, else in one of `usual_folders`. Never in the current folder. Empty when there is none.
std::string find_tool(const std::string& name, const std::vector<std::string>& usual_folders = {});

struct ToolRun {
  std::string output;
  std::string failure;  // Empty when it ended with status 0.
  bool timed_out = false;
  double cpu_seconds = 0;
  std::optional<int> exit_code;  // Where it ended by itself.
};

// Runs in a session of its own, in the C locale, away from the job's folder and terminal. When it ends or
// its time is up, whatever it started is killed, daemons apart.
ToolRun run_tool(const std::vector<std::string>& command, Millis time_limit);

struct ToolOptions {
  Millis time_limit = 0;
  std::vector<std::string> environment;  // NAME=VALUE, over ours.
  // Takes standard output as it comes, of any size. ToolRun::output is then standard error.
  std::function<Result<void>(std::string_view)> take;
  std::size_t errors_kept = 4096;  // Bytes of that.
  bool keeps_folder = false;       // It runs in ours.
  std::stop_token stop;
};
ToolRun run_tool(const std::vector<std::string>& command, const ToolOptions& options);

// Kills those that still run, and lets no more start.
void stop_tools();
// Of those that have ended.
double tools_cpu_seconds();

}  // namespace fw
