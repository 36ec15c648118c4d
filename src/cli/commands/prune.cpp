#include "cli/context.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "features/prune/prune_output.h"
#include "features/prune/pruner.h"

namespace fw {
namespace {

// The settings' limits hold only when none is given here.
Result<PruneLimits> parse_limits(const Arguments& arguments, const PruneLimits& configured) {
  PruneLimits limits;
  if (arguments.has("--older-than")) {
    const auto age = parse_prune_age(arguments.text("--older-than"));
    if (!age) return misuse("--older-than: {}", age.error().message);
    limits.older_than = *age;
  }
  if (arguments.has("--max-size")) {
    const auto size = parse_store_size(arguments.text("--max-size"));
    if (!size) return misuse("--max-size: {}", size.error().message);
    limits.max_size = *size;
  }
  const bool has_limits = limits.older_than || limits.max_size;
  if (has_limits && !arguments.operands.empty())
    return misuse("give either jobs, or --older-than and --max-size");
  if (has_limits || !arguments.operands.empty()) return limits;
  if (configured.older_than || configured.max_size) return configured;
  return misuse(
      "say what to delete: jobs, --older-than 90d or --max-size 10G. --dry-run shows what would go");
}

Result<void> prune(Context& context, const PruneLimits& configured) {
  const auto limits = parse_limits(context.arguments, configured);
  if (!limits) return limits.error();
  if (const auto folder = context.store_folder(); !folder) return folder.error();
  const auto pruned = prune_store({.stores = context.settings,
                                   .rules = context.settings.rules,
                                   .limits = *limits,
                                   .named_jobs = context.arguments.operands,
                                   .now = context.now,
                                   .is_dry_run = context.arguments.has("--dry-run"),
                                   .is_forced = context.arguments.has("--force"),
                                   .on_message = complain});
  if (!pruned) return pruned.error();
  const auto printed = context.print_answer(prune_answer(pruned->plan, context.terminal()));
  return pruned->failures == 0 ? printed : fail("{} could not be deleted", counted(pruned->failures, "job"));
}

}  // namespace

Command prune_command() {
  return {"prune",
          "Delete jobs from the store, by name, age or size",
          {"JOB", "Delete these jobs. For a name, only the newest job of that name", 0, kAnyNumber},
          {{"--older-than", "DURATION", "Delete jobs that ended longer ago than this, such as 90d"},
           {"--max-size", "SIZE", "Delete the oldest jobs until the rest fit this, such as 10G"},
           {"-n,--dry-run", "", "Only show what would be deleted"},
           {"--force", "", "Also delete what the ledger cannot take in, as on a full disk"}},
          "  flopwatch prune --older-than 90d --dry-run\n  flopwatch prune k3f9x2",
          [](Context& context, const Settings& all) { return prune(context, all.prune); }};
}

}  // namespace fw
