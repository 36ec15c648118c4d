#include "render/report/report_text.h"

#include <set>

#include "analysis/verdict/follow_verdict.h"
#include "core/base/text.h"
#include "core/hardware/node_info.h"
#include "core/hardware/xid.h"
#include "core/job/document.h"
#include "core/limits/limit.h"
#include "query/jobs/job_labels.h"
#include "render/code/code_report.h"
#include "render/jobs/job_words.h"
#include "render/report/accounting_text.h"
#include "render/report/failure_text.h"
#include "render/report/gpu_tables.h"
#include "render/report/report_checks.h"
#include "render/report/report_meters.h"
#include "render/report/report_tables.h"
#include "render/report/requests.h"
#include "render/report/state_strips.h"
#include "render/report/workload_text.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

std::string verdict_section(const Report& report, const Terminal& terminal) {
  const Verdict& verdict = report.verdict;
  std::string out =
      verdict_is_failure(report) ? "" : terminal.wrap("  ", verdict.headline, colour_of_verdict(verdict));
  if (terminal.colour && !out.empty()) out = "\x1b[1m" + out;
  for (const std::string& line : verdict.evidence) out += terminal.wrap("  ", line);
  for (const std::string& line : verdict.advice_sentences())
    out += terminal.wrap("  " + terminal.paint(Colour::kCyan, "→") + " ", line);
  return out;
}

std::string blame_line(const Report& report, const Terminal& terminal) {
  if (!report.blame || (report.assessment.gpus.empty() && !report.accounting)) return "";
  const std::string& party = report.blame->party;
  // The failure says the same, unless only the ledger remembers why the job ended.
  const auto& failure = report.assessment.failure;
  if (failure && !(report.accounting && failure->kind == FailureKind::kUnknown) &&
      (party != "hardware" || failure->kind == FailureKind::kHardware))
    return "";
  const std::string& reason = report.blame->reason;
  if (party == "hardware")
    return terminal.wrap("  ", "The hardware probably ended it, not your code. " + reason, Colour::kRed);
  if (party == "scheduler") return terminal.wrap("  ", reason);
  return terminal.wrap(
      "  ", reason + (party == "user" ? " The cause was probably in the job."
                                      : " Whether the job or the hardware was at fault is not known."));
}

// nccl-tests have a table of their own.
std::string results_section(const Report& report, const Terminal& terminal, bool all_rows) {
  std::vector<Benchmark> results = report.benchmarks;
  std::erase_if(results, [](const Benchmark& result) { return result.kind == "nccl"; });
  HealthChecks checks = report.checks;
  std::set<std::pair<Labels, std::string>> told;  // The findings count the repeats.
  for (const Event& event : report.assessment.events) {
    if (is_xid(event) && told.emplace(event.labels, event.text).second) checks.push_back(judge_event(event));
  }
  Sheet sheet = checks_sheet(checks);
  const std::size_t count = sheet.rows.size();
  sheet.rows.resize(rows_to_show(count, all_rows));
  return stack({sheet_text(benchmarks_sheet(results), terminal),
                sheet_text(sheet, terminal) +
                    (sheet.rows.size() < count ? rows_left_out(count - sheet.rows.size(), terminal) : "")});
}

std::string describe_machine(const HostInfo& host, const DriverInfo& driver) {
  std::vector<std::string> parts;
  const auto add = [&](const std::string& before, const std::string& text) {
    if (!text.empty()) parts.push_back(before + text);
  };
  add("", host.cpu);
  if (host.cores) parts.push_back(fmt::format("{} cores", *host.cores));
  if (host.memory_bytes) parts.push_back(byte_size(*host.memory_bytes));
  add("", host.os);
  add("Linux ", host.kernel);
  add("driver ", driver.version);
  add("CUDA ", driver.cuda_version);
  return join(parts, ", ");
}

std::string background_section(const Report& report, const Terminal& terminal) {
  std::string out;
  const auto add = [&](std::string_view label, const std::string& text) {
    if (!text.empty())
      out += terminal.wrap("  " + terminal.paint(Colour::kDim, fmt::format("{:<9}", label)), text);
  };
  constexpr std::size_t kClippedAt = 300;
  add("Command", clipped(report.assessment.job.command, kClippedAt));
  if (const Job& job = report.assessment.job; !job.account.empty() || !job.partition.empty()) {
    std::vector<std::string> parts = {
        fmt::format("job {} of {}", job.scheduler_ids.empty() ? job.id : job.scheduler_ids.back(), job.user)};
    for (const auto& [name, value] : {std::pair("account", &job.account),
                                      {"partition", &job.partition},
                                      {"QOS", &job.qos},
                                      {"reservation", &job.reservation}}) {
      if (!value->empty()) parts.push_back(fmt::format("{} {}", name, *value));
    }
    add(job.scheduler == kKubernetes ? "Workload" : "Slurm", join(parts, ", "));
  }
  if (report.accounting) add("Nodes", clipped(report.accounting->run.node_list, kClippedAt));
  if (report.assessment.job.dated) add("Started", format_local_time(report.assessment.job.start));
  if (!report.assessment.nodes.empty() && !(to_fields(report.assessment.nodes[0].host).empty() &&
                                            to_fields(report.assessment.nodes[0].driver).empty())) {
    const NodeReport& first = report.assessment.nodes[0];
    add("Machine", fmt::format("{}{}: {}", first.node,
                               report.assessment.nodes.size() > 1
                                   ? fmt::format(" (first of {})", report.assessment.nodes.size())
                                   : "",
                               describe_machine(first.host, first.driver)));
  }
  for (const std::string& note : report.notes) add(&note == report.notes.data() ? "Data" : "", note);
  return out;
}

std::string site_notes_section(const Report& report, const Terminal& terminal) {
  std::string out;
  for (const auto& [text, style] : report.site_notes)
    out += terminal.wrap("  * ", text,
                         style == "bold-red" ? Colour::kBoldRed
                         : style == "bold"   ? Colour::kBold
                                             : Colour::kPlain);
  return out;
}

std::string limits_passed(const JobAssessment& job, const Terminal& terminal) {
  std::string out;
  for (const auto& [reason, amount] : job.job.losses) {
    if (const Limit* limit = limit_of_loss(reason))
      out += terminal.wrap("  ", limit->describe_excess(amount), Colour::kYellow);
  }
  return out;
}

std::string further_findings(const Report& report, const Terminal& terminal) {
  std::vector<Finding> findings = findings_beside_failure(report);
  std::erase_if(findings, [&](const Finding& finding) { return repeats_verdict(finding, report.verdict); });
  return findings_section(findings, terminal);
}

// Only where something was reserved: on a workstation there is nothing to request.
std::string next_time(const Report& report, const Terminal& terminal) {
  const std::string changes = report.assessment.allocation == Allocation()
                                  ? ""
                                  : changes_in_brief(report.sizing, platform_of(report.assessment));
  return changes.empty() ? "" : terminal.wrap("  Next time: ", changes + " (flopwatch summary says why)");
}

}  // namespace

Colour colour_of_verdict(const Verdict& verdict) {
  using enum VerdictCause;
  if (verdict.cause == kHang || verdict.cause == kHardware) return Colour::kRed;
  const Colour colour = colour_of_verdict(verdict.state);
  return verdict.cause == kNone || verdict.cause == kUnknown || colour == Colour::kRed ? colour
                                                                                       : Colour::kYellow;
}

Colour colour_of_verdict(std::string_view state) {
  if (is_one_of(state, {"compute", "memory", "busy", "cpu", "serving", "light"})) return Colour::kGreen;
  if (is_one_of(state, {"hung", "throttled", "idle", "out_of_memory", "overloaded"})) return Colour::kRed;
  return state == "unknown" ? Colour::kPlain : Colour::kYellow;
}

std::string named_run(const Report& report, const Terminal& terminal) {
  const Job& job = report.assessment.job;
  // A log that is read on the spot has no id but its path.
  const std::string id =
      job.user.empty() && job.from_log ? "" : fmt::format("({})  ", clipped(id_to_type(job), 40));
  return fmt::format("{}  {}", terminal.paint(Colour::kBold, clipped(job.name, 60)),
                     terminal.paint(Colour::kDim, id));
}

std::string report_title(const Report& report, const Terminal& terminal) {
  std::string out = fmt::format("{}  {}{}\n", terminal.paint(Colour::kDim, "flopwatch"),
                                named_run(report, terminal), printable(describe_run(report)));
  if (report.assessment.job.simulated)
    out += terminal.wrap("  ", "SIMULATED DATA: these figures were made up, not measured on a GPU.",
                         Colour::kYellow);
  return out;
}

std::string findings_section(const std::vector<Finding>& findings, const Terminal& terminal) {
  std::string out;
  for (const Finding& finding : findings) {
    const Colour colour = finding.severity == Severity::kCritical  ? Colour::kRed
                          : finding.severity == Severity::kWarning ? Colour::kYellow
                                                                   : Colour::kDim;
    out += terminal.wrap("  " + terminal.paint(colour, fmt::format("{:<9}", severity_name(finding.severity))),
                         fmt::format("{} {}", finding.message, finding.advice));
  }
  return out;
}

std::string report_text(const Report& report, const Terminal& terminal, bool all_rows) {
  const std::vector<const GpuAssessment*> gpus = gpus_to_show(report, all_rows);
  return stack({report_title(report, terminal),
                failure_section(report, terminal),
                verdict_section(report, terminal),
                blame_line(report, terminal),
                phases_section(report, terminal, true),
                report_meters(report, terminal),
                workload_lines(report.assessment, terminal),
                further_findings(report, terminal),
                site_notes_section(report, terminal),
                next_time(report, terminal),
                scorecard_table(report, terminal),
                latency_table(report.assessment, terminal),
                profile_section(report.assessment, terminal, all_rows),
                collective_table(report.assessment, terminal, all_rows),
                results_section(report, terminal, all_rows),
                state_strips(report.assessment, gpus, terminal),
                gpu_tables(report, gpus, terminal),
                accounted_gpu_table(report, terminal, all_rows),
                worker_table(report.assessment, terminal, all_rows),
                port_table(report.assessment, terminal, all_rows),
                background_section(report, terminal)});
}

std::string brief_report_text(const Report& report, const Terminal& terminal, const std::string& more) {
  const std::string pointer = terminal.paint(Colour::kDim, fmt::format("  More: {}", printable(more))) + "\n";
  return "\n" + stack({report_title(report, terminal), failure_section(report, terminal),
                       verdict_section(report, terminal), blame_line(report, terminal),
                       phases_section(report, terminal, false), report_meters(report, terminal),
                       workload_lines(report.assessment, terminal), further_findings(report, terminal),
                       site_notes_section(report, terminal), limits_passed(report.assessment, terminal),
                       next_time(report, terminal) + pointer});
}

}  // namespace fw
