#include "cli/options/recording_options.h"

#include <unistd.h>

#include <memory>

#include "cli/options/job_options.h"
#include "cli/options/model_options.h"
#include "cli/options/sweep_options.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "features/alerts/live_alerts.h"
#include "query/jobs/job_list.h"
#include "render/report/report.h"
#include "render/report/report_text.h"

namespace fw {
namespace {

constexpr Millis kShortestInterval = 10;

// Earlier commands of the same Slurm job or --id have had their own summaries.
std::string summarise(const Context& context, const Terminal& terminal, Store& store, const Job& job,
                      const std::string& elsewhere, std::optional<JobSummary>& summary) {
  const auto range = resolve_range(job, {.start = job.latest_launch}, job.ending.time);
  const auto report = range ? build_report(store, job, *range, context.settings.rules) : range.error();
  if (!report) return fmt::format("flopwatch: {}\n", report.error().message);
  summary = summary_of(*report, context.settings.rules);
  const std::string folder =
      elsewhere.empty() && !context.settings.engine.url ? context.arguments.text("--store") : elsewhere;
  const std::string more = fmt::format("flopwatch {0}report {1} · flopwatch {0}serve",
                                       folder.empty() ? "" : fmt::format("--store {} ", folder), job.id);
  return answer_text(report_answer(*report, [&] { return brief_report_text(*report, terminal, more); }),
                     context.format);
}

Result<Schedule> parse_schedule(const Context& context, const Schedule& configured) {
  if (!context.arguments.has("--interval")) {
    if (configured.shortest_interval() >= kShortestInterval) return configured;
    complain(fmt::format("warning: the interval in the settings is under {}; using the default",
                         format_duration(kShortestInterval)));
    return Schedule();
  }
  auto schedule = Schedule::parse(context.arguments.text("--interval"));
  if (!schedule) return misuse("--interval: {}", schedule.error().message);
  if (schedule->shortest_interval() < kShortestInterval)
    return misuse("--interval: the shortest is {}", format_duration(kShortestInterval));
  return schedule;
}

}  // namespace

std::vector<Option> source_options() {
  return {{"--dcgm-exporter", "URL", "Also read this machine's dcgm-exporter, such as localhost:9400"}};
}

std::vector<Option> sending_options() {
  return {
      {"--remote-write", "URL", "Also send all that is recorded to Prometheus, VictoriaMetrics or the like"}};
}

Result<RunOptions> parse_source_options(const Context& context, const RecordingSettings& recording) {
  const CommonSettings& settings = context.settings;
  RunOptions options{.store = settings.store,
                     .engine = settings.engine,
                     .host_root = settings.host_root,
                     .environment = context.environment,
                     .dcgm_exporter = recording.dcgm_exporter};
  if (!context.arguments.has("--dcgm-exporter")) return options;
  const auto url = Url::parse(context.arguments.text("--dcgm-exporter"));
  if (!url) return misuse("--dcgm-exporter: {}", url.error().message);
  options.dcgm_exporter = *url;
  return options;
}

std::vector<Option> recording_options() {
  return std::vector<Option>{
             {"--name", "NAME", "The job's name (default: its script's)"},
             {"--tag", "TAG", "A word to find the job by, with list --tag. Repeat it, or use commas"},
             {"--id", "ID", "The job's id. Commands with the same id are recorded as one job"},
             {"--interval", "SCHEDULE",
              "The time between samples, or stages of it (default: 1s*120,10s is 120 samples 1s apart, then "
              "10s)"},
             {"--gpus", "LIST",
              "The GPUs to record: all, none, or indexes and UUIDs (default: the job's own)"},
             {"--log", "PATH", "Also follow this log, or the new logs in this folder"},
             {"--scrape", "URL", "Read a vLLM, SGLang, TGI or Triton server, such as localhost:8000"},
             {"--no-stacks", "", "Do not read which lines a Python job is on"},
             {"-q,--quiet", "", "Print no summary"},
             share_arguments_option()} +
         source_options() + sending_options() + model_options("--devices");
}

Result<RunOptions> parse_recording_options(const Context& context, const RecordingSettings& recording,
                                           const AlertingSettings& alerting) {
  const Arguments& arguments = context.arguments;
  auto options = parse_source_options(context, recording);
  if (!options) return options;
  if (context.settings.server)
    complain(fmt::format("warning: a server can only be read, so this is recorded in {}",
                         printable(options->store)));
  options->name = arguments.text("--name");
  options->tags = tags_in(arguments);
  options->id = arguments.text("--id");
  if (arguments.has("--id") && !is_valid_job_id(options->id))
    return misuse(
        "--id: {} is not up to 128 letters, digits, '.', '_' and '-', starting with a letter or digit",
        quoted_excerpt(options->id));
  options->gpus = arguments.has("--gpus") ? arguments.text("--gpus") : recording.gpus;
  if (auto checked = arguments.has("--gpus") ? check_gpu_list(options->gpus) : Result<void>(); !checked)
    return misuse("--gpus: {}", checked.error().message);
  const auto schedule = parse_schedule(context, recording.schedule);
  if (!schedule) return schedule.error();
  options->schedule = *schedule;
  if (arguments.has("--log")) options->logs = arguments.options.at("--log");
  options->stacks = recording.reads_stacks && !arguments.has("--no-stacks") ? StackOptions::Choice::kOn
                                                                            : StackOptions::Choice::kOff;
  options->patterns = context.settings.patterns;
  options->model = context.settings.rules.model;
  for (const std::string& address : arguments.list("--scrape")) {
    const auto url = Url::parse(address);
    if (!url) return misuse("--scrape: {}", url.error().message);
    options->servers.push_back(*url);
  }

  // A summary is kept only for a job of one recording, which is what the printed report was of.
  const auto summary = std::make_shared<std::optional<JobSummary>>();
  if (!arguments.has("--quiet")) {
    options->summarise = [&context, summary, terminal = context.terminal_on(STDERR_FILENO)](
                             Store& store, const Job& job, const std::string& elsewhere) {
      return summarise(context, terminal, store, job, elsewhere, *summary);
    };
  }
  if (alerting.targets.is_on_in_run) {
    options->watch = [&context, &alerting, is_quiet = arguments.has("--quiet")](
                         const JobFacts& facts, const SharedJob& shared, const MessageCallback& on_message) {
      const auto dispatcher = std::make_shared<Dispatcher>(
          make_channels(alerting.targets, alerting.mail, is_quiet ? MessageCallback() : on_message), "",
          on_message);
      return watch_live(facts, alerting.alerts, context.settings.rules, dispatcher, /*is_wrapper=*/true,
                        shared);
    };
  }
  options->keep_summary = [&context, summary](Store& store, Job job) {
    job.summary = *summary;
    if (job.summary) store.keep_summary(job);
    if (!job.summary) static_cast<void>(refresh_summary(store, job, context.settings.rules));
  };
  return options;
}

}  // namespace fw
