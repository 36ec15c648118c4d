#include "render/code/code_report.h"

#include <algorithm>
#include <vector>

#include "analysis/code/code_assessment.h"
#include "render/code/hot_lines.h"

namespace fw {
namespace {

std::vector<std::int64_t> rank_numbers(const std::vector<int>& ranks) { return {ranks.begin(), ranks.end()}; }

Sheet sites_sheet(std::vector<HotLine> lines) {
  constexpr std::size_t kListed = 50;
  lines.resize(std::min(lines.size(), kListed));
  return hot_lines_sheet(lines);
}

Cell by_phase(const CodeAssessment& code, std::optional<double> whole) {
  if (code.coverage <= 0 || !whole) return nested(std::nullopt);
  std::vector<std::pair<std::string, Cell>> cells;
  cells.reserve(kPhases.size());
  for (const PhaseInfo& one : kPhases) cells.emplace_back(one.key, figure(code.shares[one.phase] * *whole));
  return nested(record_of("", cells));
}

// Those of the time that the stacks cover.
std::optional<double> covered_gpu_hours(const Report& report) {
  if (report.assessment.gpus.empty() || !report.totals.gpu_hours || !report.assessment.code)
    return std::nullopt;
  return *report.totals.gpu_hours * report.assessment.code->coverage;
}

Cell loader_cell(const CodeAssessment& code) {
  const LoaderWorkers& loader = code.loader;
  if (loader.needed <= 0) return nested(std::nullopt);
  return nested(record_of(
      "", {{"workers", figure(loader.count)},
           {"busy_workers", figure(loader.busy)},
           {"blocked_share", figure(loader.busy > 0 ? std::optional(loader.blocked) : std::nullopt)},
           {"workers_needed", figure(loader.needed)}}));
}

}  // namespace

Cell site_cell(const std::optional<CodeSite>& site) {
  if (!site) return nested(std::nullopt);
  return nested(
      record_of("", {{"file", site->file},
                     {"line", figure(site->line > 0 ? std::optional<double>(site->line) : std::nullopt)},
                     {"function", site->function}}));
}

Sheet cause_record(const Verdict& verdict) {
  std::vector<Advice> gains = verdict.advice;
  std::erase_if(gains, [](const Advice& advice) { return !(advice.max_speedup > 1.0); });
  using A = const Advice&;
  return record_of(
      "",
      {{"cause", Verbatim(cause_name(verdict.cause))},
       {"site", site_cell(verdict.site)},
       {"ranks", rank_numbers(verdict.ranks)},
       {"candidates", verdict.candidates},
       {"when_working", verdict.when_working},
       {"gains", nested(sheet_of<Advice>("", gains,
                                         {{{"advice"}, &Advice::text},
                                          {{"cause"}, [](A one) { return Verbatim(cause_name(one.cause)); }},
                                          {{"site"}, [](A one) { return site_cell(one.site); }},
                                          {{"max_speedup"}, &Advice::max_speedup}}))}});
}

Sheet code_record(const Report& report) {
  const JobAssessment& job = report.assessment;
  const CodeAssessment none{.unavailable =
                                job.job.from_log ? "A log holds no stacks." : "No stacks were recorded."};
  const CodeAssessment& code = job.code ? *job.code : none;
  return record_of("", {{"samples", figure(static_cast<double>(code.samples))},
                        {"coverage", figure(code.coverage)},
                        {"unavailable", code.unavailable},
                        {"phases", by_phase(code, 1)},
                        {"gpu_hours", by_phase(code, covered_gpu_hours(report))},
                        {"sites", nested(sites_sheet(code.lines))},
                        {"loader", loader_cell(code)}});
}

std::string describe_phases(const Report& report, bool in_gpu_hours) {
  constexpr double kVisible = 0.005, kNearlyWhole = 0.9;
  const auto& code = report.assessment.code;
  if (!code || !code->speaks_for_job() || !code->runs_model) return "";
  auto phases = kPhases;
  std::ranges::stable_sort(phases, std::greater(),
                           [&](const PhaseInfo& one) { return code->shares[one.phase]; });
  const auto hours = in_gpu_hours ? covered_gpu_hours(report) : std::nullopt;
  std::vector<std::string> parts;
  for (const PhaseInfo& one : phases) {
    const double share = code->shares[one.phase];
    if (share < kVisible) continue;
    parts.push_back(fmt::format("{} {}", one.title, percent(share)));
    if (hours >= 1.0)
      parts.back() +=
          report.assessment.vendor().phrase(fmt::format(" ({} GPU-hours)", short_number(share * *hours)));
  }
  return join(parts, " · ") + (code->coverage < kNearlyWhole
                                   ? fmt::format(" (the stacks cover {} of the run)", percent(code->coverage))
                                   : "");
}

std::string phases_section(const Report& report, const Terminal& terminal, bool in_gpu_hours) {
  const std::string text = describe_phases(report, in_gpu_hours);
  return text.empty() ? ""
                      : terminal.wrap("  " + terminal.paint(Colour::kDim, "Where the time went   "), text);
}

}  // namespace fw
