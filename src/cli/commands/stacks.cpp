#include "cli/options/job_options.h"
#include "core/base/text.h"
#include "query/code/code_view.h"
#include "render/code/hot_lines.h"
#include "render/code/latest_stacks.h"
#include "render/code/profile_formats.h"

namespace fw {
namespace {

Result<void> check_stacks_options(const Context& context) {
  const Arguments& arguments = context.arguments;
  if (!arguments.has("--format"))
    return arguments.has("--file") ? misuse("--file needs --format folded or --format speedscope")
                                   : Result<void>();
  if (!is_one_of(arguments.text("--format"), {"folded", "speedscope"}))
    return misuse("--format is folded or speedscope, not {}", quoted_excerpt(arguments.text("--format")));
  if (arguments.has("--now")) return misuse("give either --now or --format");
  return check_output_file(arguments, "--file");
}

Result<std::string> why_no_stacks(const Context& context, const JobInRange& opened,
                                  const ThreadChoice& threads) {
  const auto code = assess_threads(*opened.store, opened.job, opened.range, threads, context.settings.rules);
  if (!code) return code.error();
  return code->samples == 0 ? code->unavailable
                            : std::string("No Python frame of these threads was sampled.");
}

Result<void> export_stacks(const Context& context, const JobInRange& opened, const ThreadChoice& threads) {
  constexpr std::size_t kRanksApart = 256;
  const bool is_folded = context.arguments.text("--format") == "folded";
  auto totals = total_stacks(*opened.store, opened.job, opened.range.lived,
                             {.threads = threads, .ranks_apart = is_folded ? 0 : kRanksApart});
  if (!totals) return totals.error();
  if (totals->stacks.counts() == 0) {
    const auto why = why_no_stacks(context, opened, threads);
    return why ? fail("there are no stacks to export. {}", printable(*why)) : why.error();
  }
  const StackProfile profile = std::move(totals->stacks).into_profile("");
  const std::string text = is_folded ? folded_stacks(profile) : speedscope_json(profile, opened.job.name);
  const std::string path = context.arguments.text("--file");
  return is_one_of(path, {"", "-"}) ? print(text) : context.save("--file", path, text);
}

Result<void> show_latest_stacks(const Context& context, const JobInRange& opened,
                                const ThreadChoice& threads) {
  const auto stacks = latest_stacks(*opened.store, opened.job, opened.range.lived, threads);
  if (!stacks) return stacks.error();
  const auto why = stacks->empty() ? why_no_stacks(context, opened, threads) : std::string();
  return why ? context.print_answer(
                   latest_stacks_answer(opened.job, *stacks, *why, context.terminal(), context.now))
             : why.error();
}

Result<void> stacks(Context& context) {
  const Arguments& arguments = context.arguments;
  if (auto checked = check_stacks_options(context); !checked) return checked;
  const auto threads = parse_thread_choice(arguments.list("--rank"), arguments.text("--role"));
  if (!threads) return threads.error();
  const auto opened = open_job_in_range(context, arguments.operands);
  if (!opened) return opened.error();
  if (arguments.has("--format")) return export_stacks(context, *opened, *threads);
  if (arguments.has("--now")) return show_latest_stacks(context, *opened, *threads);
  const auto code =
      assess_threads(*opened->store, opened->job, opened->range, *threads, context.settings.rules);
  return code ? context.print_answer(
                    hot_lines_answer(opened->job, *code, context.terminal(), arguments.has("--all")))
              : code.error();
}

}  // namespace

Command stacks_command() {
  return {"stacks",
          "Show the lines of Python that took a job's time, or where each rank is now",
          job_operands(),
          std::vector<Option>{{"--now", "", "Show each rank's latest stack"},
                              {"--rank", "N", "Only these ranks"},
                              {"--role", "ROLE", "Only these threads: main, loader or other"},
                              {"--all", "", "Show more than the ten hottest lines of each role"},
                              {"--format", "FORMAT", "Export whole stacks: folded or speedscope"},
                              {"-f,--out,--file", "PATH", "Export to here, and not to standard output"}} +
              range_options(),
          "  flopwatch stacks\n  flopwatch stacks --now\n  flopwatch stacks train.py --format speedscope "
          "--file train.json",
          stacks};
}

}  // namespace fw
