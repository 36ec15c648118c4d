#include <unistd.h>

#include <climits>

#include "cli/job_options.h"
#include "cli/recording_options.h"
#include "core/text.h"
#include "os/fd.h"
#include "record/attach.h"

namespace fw {
namespace {

Result<void> attach(Context& context) {
  const auto pid = parse_integer(context.arguments.operands[0]);
  if (!(pid > 0 && pid <= INT_MAX))
    return misuse("{} is not a process id. pgrep -u $USER -a python lists some",
                  quoted_excerpt(context.arguments.operands[0]));
  const auto duration = duration_option(context, "--duration");
  if (!duration) return duration.error();
  auto options = parse_recording_options(context);
  if (!options) return options.error();
  return attach_to(static_cast<pid_t>(*pid), std::move(*options), *duration,
                   [](std::string_view text) { write_all(STDERR_FILENO, text); });
}

}  // namespace

Command attach_command() {
  return {"attach",
          "Record a job of yours that is already running",
          {"PID", "Its first process; what that has started is included", 1, 1},
          std::vector<Option>{
              {"--duration", "DURATION", "Detach after this long (default: at Ctrl-C, or when it ends)"}} +
              recording_options(),
          "  flopwatch attach 41523\n  flopwatch attach $(pgrep -o -f train.py) --duration 5m",
          attach,
          BadSettings::kWarn};
}

}  // namespace fw
