#include "cli/options/job_options.h"
#include "core/base/text.h"
#include "features/accounting/accounting_import.h"
#include "features/accounting/catch_up.h"
#include "features/idle/idle_answer.h"
#include "features/usage/usage_output.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

Result<void> idle_now(const Context& context, Millis least) {
  const auto store = context.open_store();
  auto idle = store ? find_idle_jobs(**store, least, std::max(kDay, 2 * least), context.settings.rules.tariff,
                                     context.now)
                    : store.error();
  if (!idle) return idle.error();
  warn_of(idle->problems);
  // A requeued job may have left its leader's account.
  std::erase_if(idle->jobs, [&](const IdleJob& one) {
    return !one.job.account.empty() && !context.may_see(one.job.user, one.job.account);
  });
  for (const auto& [option, field] : {std::pair("--user", &Job::user),
                                      {"--namespace", &Job::user},
                                      {"--account", &Job::account},
                                      {"--partition", &Job::partition},
                                      {"--qos", &Job::qos}}) {
    const auto of_job = field;
    const std::string wanted = context.arguments.text(option);
    std::erase_if(idle->jobs,
                  [&](const IdleJob& one) { return !wanted.empty() && one.job.*of_job != wanted; });
  }
  return context.print_answer(
      idle_answer(*idle, least, {}, context.settings.rules.tariff, context.terminal()));
}

Result<Ledger> ledger_of_files(const Context& context) {
  auto ledger = Ledger::open(kScratchDatabase, Access::kWrite);
  const auto read =
      ledger ? import_accounting(context.arguments.operands, accounting_options(context), *ledger, complain)
             : ledger.error();
  return read ? std::move(ledger) : read.error();
}

Result<UsageRequest> parse_request(const Arguments& arguments) {
  UsageRequest request;
  if (arguments.has("--by")) request.by = arguments.text("--by");
  if (arguments.has("--sort")) request.sort = arguments.text("--sort");
  for (const std::string& dimension : kUsageDimensions) {
    if (arguments.has("--" + dimension)) request.where[dimension] = arguments.text("--" + dimension);
  }
  const auto limit = parse_integer(arguments.text("--limit"));
  if (arguments.has("--limit") && !(limit > 0)) return misuse("--limit must be a number of 1 or more");
  if (limit) request.limit = *limit;
  const auto checked = check_usage_request(request);
  return checked ? Result(std::move(request)) : checked.error();
}

Result<void> usage(Context& context) {
  const Arguments& arguments = context.arguments;
  auto range = parse_range(context);
  auto request = range ? parse_request(arguments) : range.error();
  if (!request) return request.error();
  if (arguments.has("--now")) {
    if (range->start || range->end || range->is_lifetime || !arguments.operands.empty() ||
        arguments.has("--model") || arguments.has("--node"))
      return misuse("--now takes only --window, --user, --account, --partition, --qos and --namespace");
    return idle_now(context, range->window.value_or(10 * kMinute));
  }
  const bool reads_files = !arguments.operands.empty();
  range->is_lifetime |= reads_files && !range->window && !range->start;

  std::vector<std::string> warnings;
  const Rules& rules = context.settings.rules;
  auto ledger = reads_files
                    ? ledger_of_files(context)
                    : open_current_ledger(site_stores(context.settings), rules, context.now, warnings);
  if (context.is_restricted()) {
    request->may_see = [&](const std::string& user, const std::string& account) {
      return context.may_see(user, account);
    };
    // They may name others' jobs.
    if (!warnings.empty()) warnings = {"the site's ledger may lack the latest jobs"};
  }
  warn_of(warnings);
  const auto allocations =
      ledger ? read_gpu_allocations(ledger->database(), usage_period(*range, context.now), rules)
             : ledger.error();
  if (!allocations) return allocations.error();
  if (!context.is_machine_readable() && !request->limit) request->limit = kRowsOnAScreen;
  const Usage tally = tally_usage(*allocations, *request, rules.tariff);
  return context.print_answer(usage_answer(tally, context.terminal()));
}

}  // namespace

Command usage_command() {
  return {
      "usage",
      "Where the GPU-hours, the energy and the money went, and what to change first",
      {"FILE", "Saved output of sacct, in place of the ledger", 0, kAnyNumber},
      {{"--by", "WHAT", "user (the default), account, partition, qos, namespace, model, node or job"},
       {"--sort", "KEY", "gpu_hours (the default) or waste"},
       {"--limit", "N", "At most this many rows"},
       {"--window", "DURATION", "The period (default: 7d). With --now: idle for this long (default: 10m)"},
       {"--start", "TIME", "From a time: 2026-03-01, epoch seconds, or 6h (ago)"},
       {"--end", "TIME", "Up to a time"},
       {"--lifetime", "", "All that is known"},
       {"--now", "", "Who holds idle GPUs at this moment"},
       {"--user", "NAME", "Only this user"},
       {"--account", "NAME", "Only this account"},
       {"--partition", "NAME", "Only this partition"},
       {"--qos", "NAME", "Only this QOS"},
       {"--namespace", "NAME", "Only this namespace"},
       {"--model", "NAME", "Only this GPU model"},
       {"--node", "NAME", "Only this node"},
       {"--columns", "LIST", "For a FILE without a header: its fields"}},
      "  flopwatch usage --by account --start 2026-03-01 --end 2026-04-01\n  flopwatch usage --account "
      "physics --by job --sort waste\n  flopwatch usage --now",
      usage};
}

}  // namespace fw
