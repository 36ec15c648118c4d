#include <unistd.h>

#include <climits>

#include "cli/options/job_options.h"
#include "cli/options/recording_options.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "os/files/fd.h"
#include "record/run/attach.h"
#include "record/run/slurm_attach.h"

namespace fw {
namespace {

// Our options, for the copies of us on the job's nodes.
std::vector<std::string> passed_on(const Arguments& arguments) {
  std::vector<std::string> words = {"attach", "--in-step", arguments.operands[0]};
  for (const auto& [name, values] : arguments.options) {
    if (values.empty() && name != "--slurm") words.push_back(name);
    for (const std::string& value : values) words.insert(words.end(), {name, value});
  }
  return words;
}

Result<void> attach(Context& context, const RecordingSettings& recording, const AlertingSettings& alerting) {
  const Arguments& arguments = context.arguments;
  const std::string& target = arguments.operands[0];
  const auto pid = parse_integer(target);
  if (!(pid > 0 && pid <= INT_MAX) && !is_slurm_id(target))
    return misuse("{} is not a process id, or a Slurm job's. pgrep -u $USER -a python lists some",
                  quoted_excerpt(target));
  const auto duration = duration_option(context, "--duration");
  if (!duration) return duration.error();
  auto options = parse_recording_options(context, recording, alerting);
  if (!options) return options.error();
  const auto on_message = [](std::string_view text) { write_all(STDERR_FILENO, text); };
  if (arguments.has("--in-step")) return attach_to_slurm_job(std::move(*options), *duration, on_message);
  if (arguments.has("--slurm") || !pid) return start_in_slurm_job(target, passed_on(arguments));
  auto attached = attach_to(static_cast<pid_t>(*pid), std::move(*options), *duration, on_message);
  if (attached || !attached.error().is_absent()) return attached;
  const Error from_slurm = start_in_slurm_job(target, passed_on(arguments));
  return from_slurm.is_absent() ? attached : fail("{}. {}", attached.error().message, from_slurm.message);
}

}  // namespace

Command attach_command() {
  return {
      "attach",
      "Record a job of yours that is already running",
      {"PID", "The job's first process, or its Slurm job id. Its children are recorded too", 1, 1},
      std::vector<Option>{
          {"--duration", "DURATION", "Detach after this long (default: at Ctrl-C, or when it ends)"},
          {"--slurm", "", "The number is a Slurm job's, even if a process of yours has it too"},
          {"--in-step", "", "Watch the Slurm job that this is a step of, on this node"}} +
          recording_options(),
      "  flopwatch attach 41523\n  flopwatch attach $(pgrep -o -f train.py) --duration 5m",
      [](Context& context, const Settings& all) { return attach(context, all.recording, all.alerting()); },
      BadSettings::kWarn};
}

}  // namespace fw
