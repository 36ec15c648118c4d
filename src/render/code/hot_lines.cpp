#include "render/code/hot_lines.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "core/base/text.h"
#include "render/code/thread_words.h"

namespace fw {
namespace {

std::string phases_sentence(const CodeAssessment& code) {
  constexpr double kNearlyWhole = 0.9;
  const ByPhase& shares = code.shares;
  auto phases = kPhases;
  std::stable_sort(phases.begin(), phases.end(),
                   [&](const auto& a, const auto& b) { return shares[a.phase] > shares[b.phase]; });
  std::vector<std::string> parts;
  for (const PhaseInfo& phase : phases) {
    if (shares[phase.phase] >= 0.005)
      parts.push_back(fmt::format("{} {}", phase.title, percent(shares[phase.phase])));
  }
  return join(parts, " · ") + (code.coverage < kNearlyWhole
                                   ? fmt::format(" (the stacks cover {} of the time)", percent(code.coverage))
                                   : "");
}

std::string lines_table(const std::vector<HotLine>& lines, bool has_ranks, const Terminal& terminal) {
  std::vector<SheetColumn<HotLine>> columns = {
      {{"", "SHARE", Unit::kRatio}, [](const HotLine& line) { return figure(line.share); }},
      {{"", "LINE"}, [](const HotLine& line) { return Verbatim(describe_site(line.site)); }},
      {{"", "PHASE"}, [](const HotLine& line) { return Verbatim(phase_info(line.phase).title); }}};
  if (has_ranks)
    columns.push_back({{"", "RANKS"}, [](const HotLine& line) { return rank_runs(line.ranks); }});
  if (std::any_of(lines.begin(), lines.end(), [](const HotLine& line) { return !line.calling.empty(); }))
    columns.push_back({{"", "CALLING"}, [](const HotLine& line) { return line.calling; }});
  return sheet_text(sheet_of("", lines, columns), terminal);
}

std::string hot_lines_text(const Job& job, const CodeAssessment& code, const Terminal& terminal,
                           bool shows_all) {
  constexpr std::size_t kUsualLines = 10;
  const std::string phases =
      code.shares.total() > 0 ? terminal.wrap("  Where the time went   ", phases_sentence(code)) : "";
  if (code.samples == 0) return terminal.wrap("", code.unavailable) + phases;
  std::string text =
      fmt::format("{}  ({})  {}\n{}", terminal.paint(Colour::kBold, printable(job.name)), printable(job.id),
                  counted(code.samples, "sample"), phases.empty() ? "" : "\n" + phases);
  if (code.lines.empty())
    return text + "\n" +
           terminal.wrap(
               "  ",
               "No line of your own code was sampled in these threads. --format folded gives whole stacks.");
  const bool has_ranks = std::any_of(code.lines.begin(), code.lines.end(),
                                     [](const HotLine& line) { return line.ranks != std::vector{0}; });
  std::map<ThreadRole, std::vector<HotLine>> by_role;
  for (const HotLine& line : code.lines) by_role[line.role].push_back(line);
  for (auto& [role, lines] : by_role) {
    const std::size_t more = shows_all ? 0 : lines.size() - std::min(lines.size(), kUsualLines);
    lines.resize(lines.size() - more);
    text += fmt::format("\n  {}\n{}", terminal.paint(Colour::kBold, role_title(role)),
                        lines_table(lines, has_ranks, terminal));
    if (more > 0) text += terminal.wrap("  ", fmt::format("{} more with --all", more), Colour::kDim);
  }
  return text;
}

}  // namespace

Sheet hot_lines_sheet(const std::vector<HotLine>& lines) {
  return sheet_of<HotLine>(
      "lines", lines,
      {{{"file"}, [](const HotLine& line) { return Verbatim(line.site.file); }},
       {{"line"}, [](const HotLine& line) { return line_cell(line.site.line); }},
       {{"function"}, [](const HotLine& line) { return Verbatim(line.site.function); }},
       {{"calling"}, [](const HotLine& line) { return line.calling; }},
       {{"phase"}, [](const HotLine& line) { return Verbatim(phase_info(line.phase).key); }},
       {{"role"}, [](const HotLine& line) { return Verbatim(thread_role_name(line.role)); }},
       {{"share"}, [](const HotLine& line) { return figure(line.share); }},
       {{"ranks"}, [](const HotLine& line) {
          return std::vector<std::int64_t>(line.ranks.begin(), line.ranks.end());
        }}});
}

Answer hot_lines_answer(const Job& job, const CodeAssessment& code, const Terminal& terminal,
                        bool shows_all) {
  std::vector<std::pair<std::string, Cell>> shares;
  shares.reserve(kPhases.size());
  for (const PhaseInfo& phase : kPhases) shares.emplace_back(phase.key, figure(code.shares[phase.phase]));
  const Cell phases = nested(code.shares.total() > 0 ? std::optional(record_of("", shares)) : std::nullopt);
  Answer answer{{record_of("", {{"job", Verbatim(job.id)},
                                {"samples", figure(static_cast<double>(code.samples))},
                                {"unavailable", code.samples > 0 ? "" : code.unavailable},
                                {"coverage", figure(code.coverage)},
                                {"phases", phases}}),
                 hot_lines_sheet(code.lines)},
                hot_lines_text(job, code, terminal, shows_all)};
  if (code.samples == 0) answer.csv_notes = {code.unavailable};
  return answer;
}

}  // namespace fw
