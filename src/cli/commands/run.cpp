#include "cli/options/recording_options.h"
#include "cli/settings/settings.h"
#include "record/run/supervisor.h"

namespace fw {
namespace {

Result<void> run(Context& context, const RecordingSettings& recording, const AlertingSettings& alerting) {
  auto options = parse_recording_options(context, recording, alerting);
  if (!options) return options.error();
  options->command = context.arguments.operands;
  options->captures = context.arguments.has("--capture");
  return supervise(std::move(*options));
}

}  // namespace

Command run_command() {
  return {"run",
          "Run a command, record it, and say what limited it",
          {.name = "COMMAND",
           .help = "The command and its arguments, after --",
           .fewest = 1,
           .most = kAnyNumber,
           .is_a_command = true},
          std::vector<Option>{{"--capture", "",
                               "Read its steps and errors even when its output goes to a terminal or pipe"}} +
              recording_options(),
          "  flopwatch run -- python train.py\n  srun flopwatch run -- python train.py",
          [](Context& context, const Settings& all) { return run(context, all.recording, all.alerting()); },
          // A slip in the settings must not cost a job its place in the queue.
          BadSettings::kWarn};
}

}  // namespace fw
