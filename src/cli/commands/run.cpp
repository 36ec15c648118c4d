#include <unistd.h>

#include "cli/context.h"
#include "core/text.h"
#include "query/job_list.h"
#include "record/supervisor.h"
#include "render/csv.h"
#include "render/json.h"
#include "render/report_text.h"

namespace fw {
namespace {

constexpr Millis kShortestInterval = 10;

// Earlier commands of the same Slurm job or --id have had their own summaries.
std::string summarise(const Context& context, const Terminal& terminal, Store& store, const Job& job,
                      const std::string& elsewhere, std::optional<JobSummary>& summary) {
  const auto range = resolve_range(job, {.start = job.latest_launch}, job.ending.time);
  const auto report = range ? build_report(store, job, *range, context.settings.thresholds) : range.error();
  if (!report) return fmt::format("flopwatch: {}\n", report.error().message);
  summary = summary_of(*report, context.settings.thresholds);
  if (context.format == Format::kJson) return report_json(*report);
  if (context.format == Format::kCsv) return report_csv(*report);
  const std::string folder = elsewhere.empty() ? context.arguments.text("--store") : elsewhere;
  return brief_report_text(
      *report, terminal,
      fmt::format("flopwatch {}report {}", folder.empty() ? "" : fmt::format("--store {} ", folder), job.id));
}

Result<void> run(Context& context) {
  const Arguments& arguments = context.arguments;
  const Settings& settings = context.settings;
  RunOptions options{arguments.operands, settings.store,     arguments.text("--name"), arguments.text("--id"),
                     settings.gpus,      settings.host_root, settings.schedule,        context.environment};
  if (arguments.has("--id") && !is_valid_job_id(options.id)) {
    return misuse(
        "--id: {} is not up to 128 letters, digits, '.', '_' and '-', starting with a letter or digit",
        quoted_excerpt(options.id));
  }
  if (arguments.has("--gpus")) {
    options.gpus = arguments.text("--gpus");
    if (auto checked = check_gpu_list(options.gpus); !checked)
      return misuse("--gpus: {}", checked.error().message);
  }
  if (arguments.has("--interval")) {
    const auto schedule = Schedule::parse(arguments.text("--interval"));
    if (!schedule) return misuse("--interval: {}", schedule.error().message);
    if (schedule->shortest_interval() < kShortestInterval)
      return misuse("--interval: the shortest is {}", format_duration(kShortestInterval));
    options.schedule = *schedule;
  } else if (options.schedule.shortest_interval() < kShortestInterval) {
    complain(fmt::format("warning: the interval in the settings is under {}; using the default",
                         format_duration(kShortestInterval)));
    options.schedule = {};
  }
  // A summary is kept only for a job of one recording, which is what the printed report was of.
  std::optional<JobSummary> summary;
  if (!arguments.has("--quiet")) {
    options.summarise = [&context, &summary, terminal = context.terminal_on(STDERR_FILENO)](
                            Store& store, const Job& job, const std::string& elsewhere) {
      return summarise(context, terminal, store, job, elsewhere, summary);
    };
  }
  options.keep_summary = [&settings, &summary](Store& store, Job job) {
    job.summary = summary;
    if (summary) store.keep_summary(job);
    if (!summary) static_cast<void>(refresh_summary(store, job, settings.thresholds));
  };
  return supervise(std::move(options));
}

}  // namespace

Command run_command() {
  return {
      "run",
      "Run a command, record it, and say what limited it",
      {"COMMAND", "The command and its arguments, after --", 1, kAnyNumber, true},
      {{"--name", "NAME", "The job's name (default: its script's)"},
       {"--id", "ID", "Record into the job with this id, together with others that give it"},
       {"--interval", "SCHEDULE", "One duration, or stages such as 10s*10,30s*40,60s (default: 1s*120,10s)"},
       {"--gpus", "LIST", "all, none, or indexes and UUIDs (default: the job's own)"},
       {"-q,--quiet", "", "Print no summary"}},
      "  flopwatch run -- python train.py\n  srun flopwatch run -- python train.py",
      run};
}

}  // namespace fw
