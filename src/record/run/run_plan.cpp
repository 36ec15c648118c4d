#include "record/run/run_plan.h"

#include <unistd.h>

#include "core/base/text.h"
#include "core/job/command_line.h"
#include "core/limits/recording.h"
#include "os/files/kernel_file.h"
#include "os/process/process.h"
#include "sources/host/processes/ancestry.h"
#include "sources/host/processes/process_tree.h"

namespace fw {
namespace {

std::string node_name(const RunOptions& options, const Launch& launch) {
  if (!launch.node.empty()) return launch.node;
  const std::string of_host =
      options.host_root.empty() ? "" : read_or_empty(options.host_root + "/proc/sys/kernel/hostname");
  return trim(of_host).empty() ? host_name() : std::string(trim(of_host));
}

}  // namespace

RunPlan RunPlan::make(RunOptions options) {
  RunPlan plan;
  const Environment& environment = options.job_environment ? *options.job_environment : options.environment;
  plan.launch = detect_launch(
      environment,
      environment.has("PMI_RANK")
          ? read_or_empty(fmt::format("/proc/{}/cmdline",
                                      parent_of(options.attach_to.value_or(::getpid())).value_or(0)))
          : "");
  if (options.attach_to) plan.launch.rank.reset();  // No other rank waits to print for us.
  const Launch& launch = plan.launch;

  RecordingFacts& facts = plan.facts = {launch.job};
  if (!options.id.empty()) facts.id = options.id;
  plan.id_is_shared = !facts.id.empty();
  if (!plan.id_is_shared) facts.id = make_job_id(random_bits());
  if (!options.name.empty()) facts.name = options.name;
  if (facts.name.empty()) facts.name = default_job_name(options.command);
  facts.tags = options.tags;
  facts.user = user_name(options.environment);
  facts.command = masked_command(options.command);
  if (const std::size_t most = limit::kCommandLine.most; facts.command.size() > most) {
    plan.command_left_out = static_cast<std::int64_t>(facts.command.size() - most);
    facts.command.resize(most);
  }
  facts.kind = guess_job_kind(options.command);
  facts.account = environment.text("SLURM_JOB_ACCOUNT");
  facts.partition = environment.text("SLURM_JOB_PARTITION");
  facts.qos = environment.text("SLURM_JOB_QOS");
  facts.reservation = environment.text("SLURM_JOB_RESERVATION");
  facts.schedule = options.schedule;
  facts.recording = make_job_id(random_bits());
  facts.node = node_name(options, launch);
  facts.launch = launch.launch_id;
  facts.created = facts.start = plan.clock.now();

  plan.job = {
      options.attach_to ? TreeRoot{.pid = *options.attach_to, .is_member = true} : ProcessTree::root_here(),
      facts.start,
      facts.node,
      options.host_root,
      environment,
      options.gpus,
      plan.id_is_shared,
      options.dcgm_exporter,
      launch.rank.value_or(0),
      launch.ranks};
  plan.job.stacks.choice = options.stacks;
  plan.options = std::move(options);
  return plan;
}

}  // namespace fw
