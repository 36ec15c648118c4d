#include "cli/options/job_options.h"
#include "core/base/text.h"
#include "render/jobs/job_list.h"
#include "store/folder/layout.h"
#include "store/folder/spare_store.h"

namespace fw {
namespace {

Result<JobFilter> parse_filter(const Context& context) {
  const Arguments& arguments = context.arguments;
  JobFilter filter{.name_part = arguments.text("--name"), .user = arguments.text("--user")};
  for (const std::string& name : arguments.list("--state")) {
    const auto state = parse_job_state(lower(name));
    if (!state)
      return misuse("no state is called {}.{} The states are {}.", quoted_excerpt(name),
                    did_you_mean(name, job_state_names()), join(job_state_names(), ", "));
    filter.states.push_back(*state);
  }
  const auto range = parse_range(context);
  if (!range) return range.error();
  filter.range = {range->window ? context.now - *range->window : range->start.value_or(-kForever),
                  range->end.value_or(kForever)};
  return filter;
}

// A temporary directory is emptied sooner or later.
void warn_of_spare_store(const Context& context) {
  const std::string spare = spare_store(context.environment), &store = context.settings.store;
  if (context.settings.server || context.settings.engine.url || store.empty() ||
      !stands_in_for(spare, store) || list_days(spare).value_or({}).empty())
    return;
  complain(
      fmt::format("warning: some jobs are in {0}, because the store could not be written. To keep them: "
                  "cp -r {0}/jobs {1}/ && rm -r {0}",
                  printable(spare), printable(store)));
}

std::string why_no_jobs(const Context& context, Store& store) {
  if (!store.jobs({}, {.limit = 1}).value_or({}).jobs.empty()) return "No job matches.\n";
  const EngineOptions& engine = context.settings.engine;
  return engine.url
             ? fmt::format("{} has no job from the last {}. flopwatch doctor says which series it has.\n",
                           context.store_name(), format_duration(engine.history))
             : fmt::format("No jobs in {} yet. Record one with: flopwatch run -- COMMAND\n",
                           context.store_name());
}

Result<void> list(Context& context) {
  const Arguments& arguments = context.arguments;
  const auto filter = parse_filter(context);
  if (!filter) return filter.error();
  constexpr std::int64_t kUsualLimit = 50;
  const auto limit = arguments.has("--limit") ? parse_integer(arguments.text("--limit")) : kUsualLimit;
  if (!(limit > 0)) return misuse("--limit is a number of jobs, 1 or more");
  const auto opened = context.open_store();
  if (!opened) return opened.error();
  Store& store = **opened;
  const auto jobs = list_jobs(store, *filter, {static_cast<std::size_t>(*limit), arguments.text("--after")},
                              context.settings.rules);
  if (!jobs) return jobs.error();
  warn_of(jobs->problems);
  warn_of_spare_store(context);
  Answer answer = job_list_answer(*jobs, context.terminal());
  if (jobs->jobs.empty()) answer.text = [&] { return why_no_jobs(context, store); };
  return context.print_answer(answer);
}

}  // namespace

Command list_command() {
  return {"list",
          "List recorded jobs, newest first",
          {},
          std::vector<Option>{{"--name", "TEXT", "Only names that contain this"},
                              {"--user", "USER", "Only this user's jobs"},
                              {"--state", "STATE", "Only these: " + join(job_state_names(), ", ")},
                              {"-n,--limit", "N", "Jobs on a page (default: 50)"},
                              {"--after", "CURSOR", "The page after the one that gave this cursor"}} +
              range_options(),
          "  flopwatch list --window 7d\n  flopwatch list --name train --state failed,killed",
          list};
}

}  // namespace fw
