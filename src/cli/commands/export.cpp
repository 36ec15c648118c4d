#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cli/options/job_options.h"
#include "core/base/text.h"
#include "formats/slurm/xdmod.h"
#include "formats/tensorboard/event_writer.h"
#include "os/files/files.h"
#include "os/process/process.h"
#include "query/series/metric_selection.h"
#include "render/series/openmetrics.h"
#include "render/series/samples.h"
#include "store/folder/transfer.h"
#include "store/ledger/ledger.h"

namespace fw {
namespace {

bool names_event_file(const std::string& path) { return contains(base_name(path), kEventFileMark); }

Result<std::string> choose_format(const Context& context) {
  constexpr std::pair<std::string_view, const char*> kByEnding[] = {
      {".csv", "csv"},        {".jsonl", "jsonl"},      {".ndjson", "jsonl"},
      {".om", "openmetrics"}, {".prom", "openmetrics"}, {".fwb", "bundle"}};
  const Arguments& arguments = context.arguments;
  if (arguments.has("--format")) {
    const std::string name = lower(arguments.text("--format"));
    if (is_one_of(name, {"csv", "jsonl", "openmetrics", "tensorboard", "bundle", "xdmod"})) return name;
    return misuse("--format is csv, jsonl, openmetrics, tensorboard, bundle or xdmod, not {}",
                  quoted_excerpt(name));
  }
  if (lower(arguments.text("--file")).ends_with(".fwb")) return std::string("bundle");
  if (names_event_file(arguments.text("--file"))) return std::string("tensorboard");
  if (context.is_machine_readable() || !arguments.has("--file"))
    return std::string(context.format == Format::kJson ? "jsonl" : "csv");
  for (const auto& [ending, name] : kByEnding) {
    if (lower(arguments.text("--file")).ends_with(ending)) return std::string(name);
  }
  return misuse("the name {} does not end in .csv, .jsonl, .om or .fwb. Say what to write with --format",
                quoted_excerpt(arguments.text("--file")));
}

Result<void> write_samples(const JobInRange& opened, const std::string& format,
                           const std::vector<const Metric*>& metrics, const WriteBytes& write) {
  const Job& job = opened.job;
  const auto visit = [&](SampleOrder order, auto lines) {
    return visit_samples(*opened.store, job, opened.range, metrics, order,
                         [&](const SampleRun& run) { return write(lines(run)); });
  };
  if (format == "jsonl")
    return visit(SampleOrder::kBySubject, [&](const SampleRun& run) { return samples_json_lines(job, run); });
  if (format == "csv") {
    const auto begun = write(kSamplesCsvHeader);
    return begun ? visit(SampleOrder::kBySubject, [&](const SampleRun& run) { return samples_csv(job, run); })
                 : begun;
  }
  OpenMetricsWriter writer(job);
  const auto written = visit(SampleOrder::kByMetric, [&](const SampleRun& run) { return writer.lines(run); });
  return written ? write(OpenMetricsWriter::kEnd) : written;
}

Result<void> write_wide_csv(const Job& job, const WideTable& table, const WriteBytes& write) {
  const auto begun = write(wide_csv_header(job, table.columns()));
  return begun ? table.visit_rows([&](const WideRow& row) { return write(wide_csv_row(job, row)); }) : begun;
}

Result<void> write_events(const Job& job, const WideTable& table, const WriteBytes& write) {
  constexpr double kBeyondAnyStep = 1e18;
  // When a step falls, TensorBoard forgets all that it had from that step on.
  const bool by_step = table.has_rising_steps();
  if (!by_step)
    complain("the job has no step count that only rises, so TensorBoard's steps count the samples");
  if (auto begun = write(version_event(job.start)); !begun) return begun;
  std::int64_t rows = 0;
  return table.visit_rows([&](const WideRow& row) {
    std::vector<TaggedScalar> scalars;
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      if (row.values[i])
        scalars.push_back({(job.simulated ? "simulated/" : "") + table.columns()[i], *row.values[i]});
    }
    const auto step = static_cast<std::int64_t>(std::clamp(row.step.value_or(0), 0.0, kBeyondAnyStep));
    return write(scalars_event(row.time, by_step ? step : rows++, scalars));
  });
}

// TensorBoard is given a folder, so a name that it would not load is taken for one.
Result<std::string> event_file_path(const std::string& path, const Job& job) {
  const auto status = file_status(path);
  if (is_one_of(path, {"", "-"}) || (status ? !status->is_directory : names_event_file(path))) return path;
  if (auto made = make_directories(path); !made) return made.error();
  return fmt::format("{}/events.out.{}.{}.flopwatch.{}", path, kEventFileMark, job.start / kSecond,
                     as_file_name(job.id));
}

Result<void> check_request(const Arguments& arguments, const std::string& format) {
  const std::string path = arguments.text("--file");
  if (auto checked = check_output_file(arguments, "--file"); !checked) return checked;
  if (arguments.has("--wide") && format != "csv") return misuse("--wide is for CSV, not for {}", format);
  if (format == "tensorboard" && path.empty() && ::isatty(STDOUT_FILENO))
    return misuse("an event file is not text. Name a folder for it: --file runs/flopwatch");
  if (format != "bundle") return {};
  for (const char* option : {"--metric", "--group", "--window", "--start", "--end"}) {
    if (arguments.has(option)) return misuse("a bundle holds the whole job, so {} does not apply", option);
  }
  if (path.empty() && ::isatty(STDOUT_FILENO))
    return misuse("a bundle is not text. Name a file: --file job.fwb");
  return {};
}

Result<void> write_out(const std::string& path,
                       const std::function<Result<void>(const WriteBytes&)>& produce) {
  return is_one_of(path, {"", "-"}) ? produce(print) : write_whole_file(path, produce);
}

Result<void> export_for_xdmod(const Context& context) {
  const Arguments& arguments = context.arguments;
  const auto range = parse_range(context);
  if (!range) return range.error();
  auto ledger = Ledger::open(context.settings.ledger_address(), Access::kRead);
  if (!ledger) return fail("{}. flopwatch slurm sync fills the ledger", ledger.error().message);
  const auto is_wanted = [&, &ids = arguments.operands](const AccountedRun& run) {
    return (!arguments.has("--cluster") || run.cluster == arguments.text("--cluster")) &&
           (ids.empty() || std::any_of(ids.begin(), ids.end(), [&](const std::string& id) {
              return id == run.job_id || id == run.scheduler_id ||
                     id == slurm_job_id(run.cluster, run.job_id);
            }));
  };
  return write_out(arguments.text("--file"), [&](const WriteBytes& write) {
    Result<void> written;
    const auto read = ledger->visit_runs_ended_in(
        {range->window ? context.now - *range->window : range->start.value_or(-kForever),
         range->end.value_or(kForever)},
        [&](const AccountedRun& run) {
          if (written && is_wanted(run)) written = write(xdmod_line(run));
        });
    return read ? written : read;
  });
}

Result<void> export_wide(const JobInRange& opened, const std::string& format,
                         const std::vector<const Metric*>& metrics, const std::string& path) {
  const Job& job = opened.job;
  const auto table = WideTable::open(*opened.store, job, opened.range, metrics);
  if (!table) return table.error();
  if (format == "csv")
    return write_out(path, [&](const WriteBytes& write) { return write_wide_csv(job, *table, write); });
  const auto file = event_file_path(path, job);
  if (!file) return file.error();
  return write_out(*file, [&](const WriteBytes& write) { return write_events(job, *table, write); });
}

Result<void> export_job(Context& context) {
  const Arguments& arguments = context.arguments;
  const auto format = choose_format(context);
  if (!format) return format.error();
  if (auto checked = check_request(arguments, *format); !checked) return checked;
  if (*format == "xdmod") return export_for_xdmod(context);
  const auto metrics = select_metrics(arguments.list("--metric"), arguments.list("--group"));
  if (!metrics) return metrics.error();
  const auto opened = open_job_in_range(context, arguments.operands);
  if (!opened) return opened.error();
  if (*format == "tensorboard" || arguments.has("--wide"))
    return export_wide(*opened, *format, *metrics, arguments.text("--file"));

  const auto produce = [&](const WriteBytes& write) {
    return *format == "bundle" ? export_bundle(*opened->store, opened->job, user_name(context.environment),
                                               context.now, write)
                               : write_samples(*opened, *format, *metrics, write);
  };
  return write_out(arguments.text("--file"), produce);
}

}  // namespace

Command export_command() {
  return {
      "export",
      "Write a job's samples for pandas, TensorBoard or Prometheus, or the whole job as one file",
      job_operands(),
      std::vector<Option>{
          {"--format", "FORMAT",
           "csv, jsonl, openmetrics, tensorboard, bundle, or xdmod for the ledger's jobs (default: by "
           "the file's name, else csv)"},
          {"-f,--out,--file", "PATH", "Write here, and not to standard output. For tensorboard, a folder"},
          {"--wide", "", "In CSV, a column for each series and one for the step"},
          {"-m,--metric", "KEY", "Only these metrics"},
          {"-g,--group", "GROUP", "Only the metrics of a group"},
          {"--cluster", "NAME", "For xdmod: only this cluster's jobs"}} +
          range_options() + log_options(),
      "  flopwatch export --wide --file samples.csv\n  flopwatch export --format tensorboard --file "
      "runs/flopwatch\n  flopwatch export train.py --file train.fwb    then, "
      "anywhere:  flopwatch report train.fwb",
      export_job};
}

}  // namespace fw
