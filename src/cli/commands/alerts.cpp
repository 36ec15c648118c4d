#include "cli/options/agent_options.h"
#include "cli/options/job_options.h"
#include "cli/options/model_options.h"
#include "cli/settings/settings.h"
#include "features/alerts/store_watch.h"
#include "os/process/clock.h"

namespace fw {
namespace {

Result<void> replay(const Context& context, const AlertSettings& settings) {
  const auto opened = open_job_in_range(context, context.arguments.operands);
  if (!opened) return opened.error();
  const auto replayed =
      replay_alerts(*opened->store, opened->job, opened->range.weighted, settings, context.settings.rules);
  return replayed ? context.print_answer(replay_answer(*replayed, context.terminal())) : replayed.error();
}

// So that a site can see that its channels work.
Result<void> send_test(const Context& context, const AlertingSettings& alerting) {
  const Alert alert{.rule = "test",
                    .severity = Severity::kInfo,
                    .labels = {{label::kNode, "example"}},
                    .start = context.now,
                    .end = context.now + 5 * kMinute,
                    .message = "This is a test of flopwatch's alerts."};
  const auto channels = make_channels(alerting.targets, alerting.mail, {});
  std::size_t failed = 0;
  for (const AlertChannel& channel : channels) {
    const auto sent = channel.send({.alerts = {alert}, .now = context.now});
    failed += sent ? 0 : 1;
    if (auto printed = print(fmt::format("{}: {}\n", channel.name, sent ? "sent" : sent.error().message));
        !printed)
      return printed;
  }
  if (channels.empty()) return fail("no channel is set under [alerts] in the settings");
  return failed == 0 ? Result<void>()
                     : fail("{} did not take it", counted(static_cast<std::int64_t>(failed), "channel"));
}

Result<void> alerts(Context& context, const AlertingSettings& alerting, const AgentOptions& agent) {
  const Arguments& arguments = context.arguments;
  const bool watches = arguments.has("--watch") || arguments.has("--once");
  if (arguments.has("--dry-run") && !watches) return misuse("--dry-run goes with --watch or --once");
  if (watches + arguments.has("--rules") + arguments.has("--test") + !arguments.operands.empty() > 1)
    return misuse("give only one of JOB, --watch, --rules and --test");
  if (arguments.has("--rules"))
    return context.print_answer(alert_rules_answer(alerting.alerts, context.terminal()));
  if (arguments.has("--test")) return send_test(context, alerting);
  if (!arguments.operands.empty()) return replay(context, alerting.alerts);
  const StoreWatch watch{alerting,
                         context.settings.rules,
                         context.settings,
                         context.store_name(),
                         [&](Millis now) {
                           context.now = now;
                           return context.open_store();
                         },
                         !context.is_restricted()};
  if (watches)
    return watch.run(
        {.is_once = arguments.has("--once"), .is_dry_run = arguments.has("--dry-run")},
        complete_agent_options(context, agent), [](const std::string& line) {
          static_cast<void>(print(fmt::format("{}  {}\n", format_local_time(wall_time()), line)));
        });
  std::vector<std::string> problems;
  const auto firing = watch.firing(context.now, problems);
  if (!firing) return firing.error();
  warn_of(problems);
  return context.print_answer(active_alerts_answer(*firing, context.now, context.terminal()));
}

}  // namespace

Command alerts_command() {
  return {"alerts",
          "Show the alerts that fire, replay a job's, or watch a store and deliver them",
          {"JOB", "A job or log files to replay the rules over", 0, kAnyNumber},
          std::vector<Option>{
              {"--watch", "", "Keep judging every job and node of the store, and deliver the alerts"},
              {"--once", "", "Like --watch, but for one round only, as from cron"},
              {"--dry-run", "", "With --watch or --once: only print, and neither send, drain nor write"},
              {"--rules", "", "List the rules"},
              {"--test", "", "Send a test alert to each channel"}} +
              agent_state_options() + range_options() + log_options() + model_options(),
          "  flopwatch alerts last\n  flopwatch alerts train.log\n  flopwatch alerts --watch",
          [](Context& context, const Settings& all) { return alerts(context, all.alerting(), all.agent); }};
}

}  // namespace fw
