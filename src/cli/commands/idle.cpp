#include "cli/agent_options.h"
#include "cli/operations.h"
#include "core/text.h"
#include "operate/idle_policy.h"
#include "os/clock.h"

namespace fw {
namespace {

Result<void> idle(Context& context) {
  const Settings& settings = context.settings;
  if (settings.server) return context.store_folder().error();
  IdleSettings policy = settings.idle;
  policy.is_dry_run |= context.arguments.has("--dry-run");
  auto ledger = Ledger::open(settings.ledger_address(), Access::kWrite);
  if (!ledger) return ledger.error();
  const auto find = [&](const std::string& id) {
    const Millis now = wall_time();
    return find_idle_jobs(*context.open_local(now), policy.warn_after, 2 * policy.cancel_after + kDay,
                          settings.rules.tariff, now, id);
  };
  const auto found = find("");
  if (!found) return found.error();
  warn_of(found->problems);

  IdlePolicy actor(policy, settings.mail, digest_settings(settings).leaders, ledger->database(),
                   state_file(context, "audit.jsonl"), [&](const Job& job) -> std::optional<IdleJob> {
                     const IdleJobs again = find(job.id).value_or({});
                     for (const IdleJob& one : again.jobs) {
                       if (one.job.id == job.id && one.job.user == job.user) return one;
                     }
                     return std::nullopt;
                   });
  std::vector<IdleOutcome> outcomes;
  std::int64_t failures = 0;
  for (const IdleJob& job : found->jobs) {
    const auto outcome = actor.act_on(job);
    outcomes.push_back(outcome ? *outcome : IdleOutcome{"failed", outcome.error().message});
    failures += !outcome;
  }
  auto printed = print_answer(
      context, idle_answer(*found, policy.warn_after, outcomes, settings.rules.tariff, context.terminal()));
  return failures == 0 ? printed : fail("{} could not be dealt with", counted(failures, "job"));
}

}  // namespace

Command idle_command() {
  return {"idle",
          "Warn the owners of idle GPUs, and cancel their jobs where that is switched on",
          {},
          std::vector<Option>{{"--dry-run", "", "Say what would be done, and neither mail nor cancel"}} +
              agent_state_options(),
          "  flopwatch idle --dry-run",
          idle};
}

}  // namespace fw
