#include "cli/options/job_options.h"
#include "cli/options/sweep_options.h"
#include "core/base/text.h"
#include "render/jobs/job_list.h"
#include "store/folder/layout.h"
#include "store/folder/spare_store.h"

namespace fw {
namespace {

Result<JobFilter> parse_filter(const Context& context) {
  const Arguments& arguments = context.arguments;
  JobFilter filter{.name_part = arguments.text("--name"),
                   .user = arguments.text("--user"),
                   .account = arguments.text("--account"),
                   .tags = tags_in(arguments)};
  for (const std::string& array : arguments.operands) {
    if (!parse_integer(array))
      return misuse("list takes the number of a Slurm array, and not {}. To look for a name, use --name",
                    quoted_excerpt(array));
    filter.arrays.insert(array);
  }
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

JobOrder parse_order(const Arguments& arguments) {
  if (!arguments.has("--sort")) return arguments.operands.empty() ? JobOrder() : JobOrder{"slurm_id", true};
  const std::string key = arguments.text("--sort");
  return key.starts_with('-') ? JobOrder{key.substr(1), false} : JobOrder{key, true};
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
  // Scripts read a row for each job.
  const JobSearch search{.filter = *filter,
                         .nodes = arguments.list("--node"),
                         .order = parse_order(arguments),
                         .page = {static_cast<std::size_t>(*limit), arguments.text("--after")},
                         .folds_arrays = !context.is_machine_readable() && filter->arrays.empty()};
  const auto jobs = search_store(store, search, context.settings.rules);
  if (!jobs) return jobs.error();
  warn_of(jobs->problems);
  warn_of_spare_store(context);
  Answer answer = job_list_answer(*jobs, terminal_for_tables(context), search.order.key);
  if (jobs->jobs.empty()) answer.text = [&] { return why_no_jobs(context, store); };
  return context.print_answer(answer);
}

}  // namespace

Command list_command() {
  return {"list",
          "List recorded jobs, or rank them by a figure",
          {"ARRAY", "Only the tasks of this Slurm array", 0, 1},
          std::vector<Option>{
              {"--sort", "KEY",
               "Smallest first: loss, step_seconds or any figure or argument. --sort=-KEY: largest first"},
              {"--tag", "TAG", "Only jobs that have this tag"},
              {"--name", "TEXT", "Only names that contain this"},
              {"--user", "USER", "Only this user's jobs"},
              {"--account", "NAME", "Only this account's jobs"},
              {"--node", "NAME", "Only jobs that ran on this node"},
              {"--state", "STATE", "Only these: " + join(job_state_names(), ", ")},
              {"-n,--limit", "N", "Jobs on a page (default: 50)"},
              {"--after", "CURSOR", "The page after the one that gave this cursor"}} +
              range_options(),
          "  flopwatch list --window 7d\n  flopwatch list --name train --state failed,killed\n  flopwatch "
          "list --tag rates --sort loss",
          list};
}

}  // namespace fw
