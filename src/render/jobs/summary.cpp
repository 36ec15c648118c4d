#include "render/jobs/summary.h"

#include "core/base/text.h"
#include "render/jobs/job_sheets.h"
#include "render/report/failure_record.h"
#include "render/report/failure_text.h"
#include "render/report/report_text.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

std::string of(std::optional<double> used, std::optional<double> reserved, Unit unit) {
  if (!used) return reserved ? "- of " + format_value(*reserved, unit) : "";
  return format_value(*used, unit) + (reserved ? " of " + format_value(*reserved, unit) : "");
}

std::string use_table(const Summary& summary, const Terminal& terminal, bool all_rows) {
  const Vendor& vendor = summary.report.assessment.vendor();
  TextTable host({{"Worker"},
                  figures("Cores"),
                  figures("Peak memory"),
                  figures("Throttled"),
                  figures("I/O wait"),
                  figures("OOM kills"),
                  figures("Restarts")});
  TextTable gpus({{"Worker"},
                  figures(vendor.phrase("GPUs working")),
                  figures("Util"),
                  figures(vendor.phrase("Peak GPU memory")),
                  {"State"}});
  const std::size_t count = rows_to_show(summary.workers.size(), all_rows);
  for (const WorkerUse& use : std::span(summary.workers).first(count)) {
    const std::string name = clipped(use.worker, 24);
    if (use.cores || use.memory) {
      host.add({name, of(use.cores, use.cores_reserved, Unit::kNumber),
                of(use.memory, use.memory_reserved, Unit::kBytes), shown(use.throttled, Unit::kRatio),
                shown(use.io_wait, Unit::kRatio), shown(use.oom_kills, Unit::kCount),
                shown(use.restarts, Unit::kCount)});
    }
    if (use.gpus_reserved > 0) {
      gpus.add({name, of(use.gpus, use.gpus_reserved, Unit::kCount), shown(use.gpu_utilization, Unit::kRatio),
                of(use.gpu_memory, use.gpu_memory_size, Unit::kBytes) +
                    (use.gpu_memory_is_unified ? " shared" : ""),
                std::string(state_name(use.gpu_state))});
    }
  }
  return stack({host.has_figures() ? host.render(terminal, "  ") : "",
                gpus.has_figures() ? gpus.render(terminal, "  ") : "",
                rows_left_out(summary.workers.size() - count, terminal)});
}

std::string advice_section(const Sizing& sizing, const Vendor& vendor, const Terminal& terminal) {
  constexpr std::size_t kLabelWidth = 8, kFiguresWidth = 22;
  std::string out;
  const auto add_line = [&](std::string_view label, const std::string& figures, const std::string& reason) {
    out += terminal.wrap("  " + terminal.paint(Colour::kDim, pad_right(std::string(label), kLabelWidth)) +
                             pad_right(figures + " ", kFiguresWidth),
                         reason);
  };
  const auto add = [&](std::string_view label, const Size& size, Unit unit) {
    if (!size.advised) return;
    const std::string advised = format_value(*size.advised, unit);
    add_line(label,
             size.changes()  ? fmt::format("{} → {}", format_value(*size.reserved, unit),
                                           terminal.paint(Colour::kBold, advised))
             : size.reserved ? "keep " + advised
                             : advised,
             size.reason);
  };
  add("Nodes", sizing.nodes, Unit::kCount);
  add("Cores", sizing.cores, Unit::kNumber);
  add("Memory", sizing.memory, Unit::kBytes);
  add(vendor.phrase("GPUs"), sizing.gpus, Unit::kCount);
  if (const auto& smaller = sizing.smaller_gpu) {
    add_line("", smaller->mig_profile.empty() ? "a smaller one" : "MIG " + smaller->mig_profile,
             fmt::format("{} Any with {} would do.", smaller->reason, byte_size(smaller->memory)));
  }
  add("Time", sizing.seconds, Unit::kSeconds);
  if (!out.empty()) out = terminal.wrap("  ", "What to request next time", Colour::kBold) + out;
  if (!sizing.withheld.empty()) out = terminal.wrap("  ", "No advice. " + sizing.withheld, Colour::kYellow);
  for (const std::string& caveat : sizing.caveats) out += terminal.wrap("  ", caveat, Colour::kDim);
  return out;
}

std::string summary_text(const Summary& summary, Platform platform, const Terminal& terminal, bool all_rows) {
  const Report& report = summary.report;
  // Not indented: sbatch reads its lines only at the margin.
  std::string paste;
  for (const std::string& line : request_lines(summary.sizing, platform, report.assessment.vendor()))
    paste += line + "\n";
  return stack({report_title(report, terminal), failure_section(report, terminal),
                verdict_is_failure(report)
                    ? ""
                    : terminal.wrap("  ", report.verdict.headline, colour_of_verdict(report.verdict)),
                use_table(summary, terminal, all_rows),
                findings_section(findings_beside_failure(report), terminal),
                advice_section(summary.sizing, report.assessment.vendor(), terminal), paste});
}

// Each row of the CSV has the job's advice too.
Sheet workers_sheet(const Summary& summary) {
  using W = const WorkerUse&;
  const Sizing& sizing = summary.sizing;
  Sheet sheet = sheet_of<WorkerUse>(
      "workers", summary.workers,
      {{{"node"}, &WorkerUse::node},
       {{"worker"}, &WorkerUse::worker},
       {{"cores_used"}, &WorkerUse::cores},
       {{"cores_reserved"}, &WorkerUse::cores_reserved},
       {{"memory_peak_bytes"}, &WorkerUse::memory},
       {{"memory_reserved_bytes"}, &WorkerUse::memory_reserved},
       {{"cpu_throttled"}, &WorkerUse::throttled},
       {{"io_pressure"}, &WorkerUse::io_wait},
       {{"oom_kills"}, &WorkerUse::oom_kills},
       {{"restarts"}, &WorkerUse::restarts},
       {{"gpus_used"}, &WorkerUse::gpus},
       {{"gpus_reserved"}, [](W use) { return figure(use.gpus_reserved); }},
       {{"gpu_utilization"}, &WorkerUse::gpu_utilization},
       {{"gpu_memory_peak_bytes"}, &WorkerUse::gpu_memory},
       {{"gpu_memory_bytes"}, &WorkerUse::gpu_memory_size},
       {{"gpu_memory_is_unified"}, [](W use) { return boolean(use.gpu_memory_is_unified); }},
       {{"gpu_state"},
        [](W use) { return std::string(use.gpus_reserved > 0 ? state_name(use.gpu_state) : ""); }},
       {csv_only("advised_cores"), [&](W) { return sizing.cores.advised; }},
       {csv_only("advised_memory_bytes"), [&](W) { return sizing.memory.advised; }},
       {csv_only("advised_gpus"), [&](W) { return sizing.gpus.advised; }},
       {csv_only("advised_time_seconds"), [&](W) { return sizing.seconds.advised; }}});
  for (const Heading& heading : sheet.headings) {
    if (!is_one_of(heading.key, {"gpu_memory_bytes", "gpu_memory_is_unified"}))
      sheet.csv_keys.push_back(heading.key);
  }
  return sheet;
}

}  // namespace

std::string summary_json(const Summary& summary) {
  const Report& report = summary.report;
  return sheets_json(
      {judged_job_record("job", report.assessment.job, report.verdict),
       record_of("", {{"start", Instant{report.assessment.lived.start}},
                      {"end", Instant{report.assessment.lived.end}}}),
       workers_sheet(summary), findings_sheet("findings", report.findings),
       record_of("", {{"failure", nested(failure_record(report.assessment))},
                      {"advice", nested(advice_record(summary.sizing, report.assessment.vendor()))},
                      {"advice_withheld", summary.sizing.withheld}})});
}

Answer summary_answer(const Summary& summary, Platform platform, const Terminal& terminal, bool all_rows) {
  return {.text = summary_text(summary, platform, terminal, all_rows),
          .json = [&] { return summary_json(summary); },
          .csv = [&] { return sheet_csv(workers_sheet(summary)); }};
}

}  // namespace fw
