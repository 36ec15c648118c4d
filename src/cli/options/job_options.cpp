#include "cli/options/job_options.h"

#include <algorithm>
#include <iterator>

#include "cli/served/caller.h"
#include "cli/terminal/progress.h"
#include "core/base/text.h"
#include "core/job/command_line.h"
#include "formats/text/timestamp.h"
#include "os/files/files.h"
#include "os/process/process.h"
#include "query/jobs/find_job.h"
#include "query/report/missing_recording.h"
#include "sources/schedulers/slurm/slurm_tools.h"
#include "store/files/log_store.h"
#include "store/folder/bundle.h"
#include "store/folder/folder_store.h"
#include "store/folder/layout.h"
#include "store/ledger/store_with_ledger.h"

namespace fw {
namespace {

constexpr std::size_t kValuesKeptWhole = 50'000'000;

// Parses the option's value into `target`, if it was given.
template <class Parse>
Result<void> take(const Context& context, const std::string& option, Parse parse,
                  std::optional<Millis>& target) {
  if (!context.arguments.has(option)) return {};
  const Result<Millis> value = parse(context.arguments.text(option));
  if (!value) return misuse("{}: {}", option, value.error().message);
  target = *value;
  return {};
}

auto instants(const Context& context) {
  return [now = context.now](std::string_view text) { return parse_instant(text, now); };
}

Result<OpenJob> open_last_of(FolderStore folders) {
  auto store = std::make_unique<FolderStore>(std::move(folders));
  const auto job = find_job(*store, "last");
  if (!job) return job.error();
  return *job ? Result(OpenJob{std::move(store), **job}) : no_such_job(*store, "last");
}

Result<OpenJob> open_paths(const Context& context, const std::vector<std::string>& paths) {
  if (paths.size() == 1 && is_bundle(paths[0])) {
    auto bundle = BundleStore::open(paths[0], context.now);
    if (!bundle) return bundle.error();
    Job job = bundle->folder().job;
    return OpenJob{std::make_unique<BundleStore>(std::move(*bundle)), std::move(job)};
  }
  if (paths.size() == 1 && !recordings_in(paths[0]).empty())
    return open_last_of(FolderStore::of_job_folder(paths[0], context.now));
  if (paths.size() == 1 && is_accounting_file(context, paths[0]))
    return fail(
        "{0} is sacct's output, which holds many jobs. Import it, and then name one: flopwatch import {0}",
        printable(paths[0]));
  auto logs = read_logs(context, paths);
  if (!logs) return logs.error();
  Job job = logs->job();
  return OpenJob{std::make_unique<LogStore>(std::move(*logs)), std::move(job)};
}

// The agent's series of a whole node: of the range asked for, or else its last day.
Result<OpenJob> open_node(const Context& context, const std::string& reference) {
  const auto asked = parse_range(context);
  if (!asked) return asked.error();
  const CommonSettings& settings = context.settings;
  const std::string node = reference.substr(reference.find(':') + 1);
  std::vector<std::string> days =
      node_days(path_exists(settings.site_store) ? settings.site_store : settings.store, node,
                {asked->start.value_or(-kForever), asked->end.value_or(kForever)});
  if (days.empty())
    return fail("no agent has recorded a node called {} in that time, or only root may read it",
                quoted_excerpt(node));
  if (!asked->start && !context.arguments.has("--lifetime"))
    days.erase(days.begin(), days.end() - std::min<Millis>(std::ssize(days),
                                                           asked->window ? *asked->window / kDay + 2 : 1));
  return open_last_of(FolderStore::of_folders(reference, std::move(days), context.now));
}

// For a job that was not recorded, and that no ledger of ours has.
std::optional<OpenJob> ask_accounting(const Context& context, const std::string& id) {
  const auto accounted = read_accounting_of(id, "");
  if (!accounted || !context.may_see(accounted->user, accounted->account)) return std::nullopt;
  auto store = std::make_unique<WithMissingRecordings<UnrecordedJobStore>>(context.recording_places());
  Job job = store->add(*accounted);
  return OpenJob{std::move(store), std::move(job)};
}

using OpenJobs = Result<std::vector<OpenJob>>;

OpenJobs only(Result<OpenJob> job) { return job ? OpenJobs(std::vector{std::move(*job)}) : job.error(); }

OpenJobs open_stored(const Context& context, const std::string& reference) {
  const CommonSettings& settings = context.settings;
  if (reference.starts_with(kNodePrefix) && !settings.server && !settings.engine.url &&
      !context.is_restricted())
    return only(open_node(context, reference));
  auto own = settings.asks_site_server && !context.caller ? context.open_local(context.now) : nullptr;
  auto opened = own && is_personal_job(*own, reference) ? Result(std::move(own)) : context.open_store();
  if (!opened) return opened.error();
  const std::shared_ptr<Store> store = std::move(*opened);
  auto found = find_stored_jobs(context, *store, reference);
  if (!found) return found.error();
  if (auto accounted =
          found->empty() && is_slurm_id(reference) ? ask_accounting(context, reference) : std::nullopt)
    return only(std::move(*accounted));
  if (found->empty()) return no_such_job(*store, reference);
  std::vector<OpenJob> jobs;
  for (Job& job : *found) jobs.push_back({store, std::move(job)});
  return jobs;
}

bool is_log(const std::string& reference) {
  return reference == "-" ||
         (is_path(reference) && !is_bundle(reference) && recordings_in(reference).empty());
}

// A job is often named after its script or its folder, which may be right here.
OpenJobs open_named(const Context& context, const std::string& reference) {
  if (context.caller || !is_path(reference)) return open_stored(context, reference);
  const bool folder_by_name =
      !contains(reference, "/") && file_status(reference).value_or(FileStatus{}).is_directory;
  if (folder_by_name) {
    if (auto stored = open_stored(context, reference)) return stored;
  }
  auto logs = only(open_paths(context, {reference}));
  if (logs || logs.error().is_usage() || contains(reference, "/")) return logs;
  auto stored = open_stored(context, reference);
  return stored && stored->front().job.name == reference ? std::move(stored) : std::move(logs);
}

}  // namespace

std::string own_task_or(const std::string& reference, const Environment& environment) {
  return environment.text("SLURM_JOB_ID") == reference && environment.has("SLURM_ARRAY_TASK_ID") &&
                 environment.text("SLURM_ARRAY_JOB_ID") == reference
             ? reference + "_" + environment.text("SLURM_ARRAY_TASK_ID")
             : reference;
}

bool is_path(const std::string& reference) {
  return reference == "-" || (reference != "last" && path_exists(reference));
}

bool is_personal_job(Store& own, const std::string& reference) {
  const auto job = reference == "last" ? std::nullopt : find_job(own, reference).value_or(std::nullopt);
  return job && job->scheduler.empty();
}

Result<std::vector<Job>> find_stored_jobs(const Context& context, Store& store,
                                          const std::string& reference) {
  // To a leader, too, the last job is their own.
  if (reference == "last" && (context.is_restricted() || context.settings.asks_site_server)) {
    const std::string user = context.caller ? context.caller->viewer.user : user_name(context.environment);
    auto own = store.jobs({.user = user}, {.limit = 1});
    if (own && !own->jobs.empty()) return std::move(own->jobs);
  }
  return find_jobs(store, own_task_or(reference, context.environment));
}

std::vector<Option> log_options() {
  return {{"--interval", "DURATION", "For a log without times: the time between samples"},
          {"--log-start", "TIME", "For a log without dates: when it begins"},
          {"--columns", "LIST", "Every column's name in order ('-' skips one), or TITLE=METRIC[UNIT] pairs"},
          {"--date-order", "ORDER", "mdy or dmy, for dates such as 03/04/2026"},
          {"--decimal-mark", "MARK", "point or comma, for numbers such as 1,234"}};
}

Result<LogStore> read_logs(const Context& context, const std::vector<std::string>& paths) {
  const Arguments& arguments = context.arguments;
  LogOptions options{arguments.has("--columns") ? join(arguments.options.at("--columns"), ",") : ""};
  if (auto taken = take(context, "--interval", parse_duration, options.interval); !taken)
    return taken.error();
  if (options.interval > kDay) return misuse("--interval: the longest is 1d");
  if (auto taken = take(context, "--log-start", instants(context), options.start); !taken)
    return taken.error();
  if (arguments.has("--date-order")) {
    if (!is_one_of(arguments.text("--date-order"), {"mdy", "dmy"}))
      return misuse("--date-order is mdy or dmy");
    options.day_first = arguments.text("--date-order") == "dmy";
  }
  if (arguments.has("--decimal-mark")) {
    if (!is_one_of(arguments.text("--decimal-mark"), {"point", "comma"}))
      return misuse("--decimal-mark is point or comma");
    options.decimal_mark = arguments.text("--decimal-mark") == "point" ? '.' : ',';
  }
  // What is stored or handed on keeps every sample, as far as memory allows.
  if (is_one_of(arguments.command->name, {"import", "export"})) options.most_values = kValuesKeptWhole;
  ReadProgress progress;
  options.patterns = context.settings.patterns;
  options.progress = [&](const std::string& path, std::uint64_t done, std::uint64_t size) {
    progress.show(path, done, size);
  };
  return LogStore::read(paths, options);
}

SacctOptions accounting_options(const Context& context) {
  return {context.arguments.text("--cluster"), join(context.arguments.list("--columns"), ",")};
}

bool is_accounting_file(const Context& context, const std::string& path) {
  return is_sacct_output(peek_file(path), accounting_options(context));
}

std::vector<Option> range_options() {
  return {{"--window", "DURATION", "Only the latest period of this length, such as 6h"},
          {"--start", "TIME", "From a time: '2026-03-11 15:00', epoch seconds, or 6h (ago)"},
          {"--end", "TIME", "Up to a time"},
          {"--lifetime", "", "All of the time (the default, but a service shows only its last day)"}};
}

Result<RangeRequest> parse_range(const Context& context) {
  RangeRequest range{.is_lifetime = context.arguments.has("--lifetime")};
  if (auto taken = take(context, "--window", parse_duration, range.window); !taken) return taken.error();
  if (auto taken = take(context, "--start", instants(context), range.start); !taken) return taken.error();
  if (auto taken = take(context, "--end", instants(context), range.end); !taken) return taken.error();
  if (range.window.has_value() + (range.start || range.end) + context.arguments.has("--lifetime") > 1) {
    return misuse("give only one of --window, --start with --end, and --lifetime");
  }
  if (range.start && range.end && range.end <= range.start) return misuse("--end must be later than --start");
  return range;
}

Result<std::vector<OpenJob>> open_jobs(const Context& context, std::vector<std::string> references) {
  if (references.empty()) references = {"last"};
  if (!context.caller && references.size() > 1 && std::ranges::all_of(references, is_log))
    return only(open_paths(context, references));
  std::vector<OpenJob> jobs;
  for (const std::string& reference : references) {
    auto named = open_named(context, reference);
    if (!named) return named.error();
    std::ranges::move(*named, std::back_inserter(jobs));
  }
  return jobs;
}

Result<JobInRange> open_job_in_range(const Context& context, const std::vector<std::string>& references) {
  const auto asked = parse_range(context);
  if (!asked) return asked.error();
  auto jobs = open_jobs(context, references);
  if (!jobs) return jobs.error();
  if (jobs->size() > 1 && references.size() == 1) return name_one_task(jobs->front().job, jobs->size());
  if (jobs->size() > 1) return misuse("{} reads one job at a time", context.arguments.command->name);
  const auto range = resolve_range(jobs->front().job, *asked, context.now);
  if (!range) return range.error();
  return JobInRange{std::move(jobs->front()), *range};
}

Result<std::optional<Millis>> duration_option(const Context& context, const std::string& option) {
  std::optional<Millis> duration;
  const auto taken = take(context, option, parse_duration, duration);
  return taken ? Result<std::optional<Millis>>(duration) : taken.error();
}

Operands job_operands() {
  return {"JOB", "An id or its start, a name, a Slurm job id, last (the default), a bundle, or log files", 0,
          kAnyNumber};
}

Option share_arguments_option() {
  return {"--share-arguments", "", "Include the command's arguments in saved pages and remote write"};
}

Job to_be_shared(const Context& context, Job job) {
  if (!context.settings.shares_arguments) job.command = program_and_script(job.command);
  return job;
}

Result<void> check_output_file(const Arguments& arguments, const std::string& option) {
  const std::string path = arguments.text(option);
  if (arguments.has(option) && path.empty()) return misuse("{} needs a name", option);
  if (std::any_of(arguments.operands.begin(), arguments.operands.end(),
                  [&](const std::string& input) { return is_same_file(input, path); }))
    return misuse("{} is the file being read. Give {} another name", printable(path), option);
  return {};
}

}  // namespace fw
