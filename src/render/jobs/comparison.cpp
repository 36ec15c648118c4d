#include "render/jobs/comparison.h"

#include <cmath>

#include "core/base/text.h"
#include "render/jobs/job_sheets.h"
#include "render/jobs/job_words.h"
#include "render/report/report_text.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

// Empty for what would be "-0".
std::string signed_whole(double change, std::string_view unit) {
  const auto whole = std::llround(change);
  return whole == 0
             ? ""
             : fmt::format("{:+}{}", whole, std::abs(whole) == 1 && unit == " points" ? " point" : unit);
}

// "+12 points" or "3 times". Empty where both read the same.
std::string change_in_words(const Difference& figure) {
  if (figure.a_is_nan || figure.b_is_nan)
    return fmt::format("diverged in {}", !figure.a_is_nan ? "B" : figure.b_is_nan ? "both" : "A");
  if (!figure.a || !figure.b) return fmt::format("not measured in {}", figure.a ? "B" : "A");
  if (figure_text(figure.key, figure.a, figure.unit) == figure_text(figure.key, figure.b, figure.unit))
    return "";
  if (figure.unit == Unit::kRatio) return signed_whole((*figure.b - *figure.a) * 100, " points");
  if (figure.unit == Unit::kCelsius) return signed_whole(*figure.b - *figure.a, " °C");
  const auto change = figure.change();
  return !change        ? ""
         : *change >= 1 ? short_number(*change + 1) + " times"
                        : signed_whole(*change * 100, "%");
}

std::string run_line(std::string_view letter, const Report& report, const Terminal& terminal) {
  return fmt::format("{}  {}{}{}\n", terminal.paint(Colour::kBold, letter), named_run(report, terminal),
                     printable(describe_run(report)),
                     report.assessment.job.simulated ? ", SIMULATED DATA" : "");
}

std::string setup_section(const Comparison& comparison, const Terminal& terminal) {
  constexpr std::size_t kLabelWidth = 17, kClippedAt = 300;
  std::string out;
  const auto side = [](const std::string& text) {
    return text.empty() ? "unknown" : clipped(text, kClippedAt);
  };
  for (const SetupChange& change : comparison.setup) {
    const std::string label = "  " + terminal.paint(Colour::kDim, pad_right(change.title, kLabelWidth));
    out += change.key == "command"
               ? terminal.wrap(label + "A: ", side(change.a)) +
                     terminal.wrap(std::string(kLabelWidth + 2, ' ') + "B: ", side(change.b))
               : terminal.wrap(label, fmt::format("{} → {}", side(change.a), side(change.b)));
  }
  return out;
}

std::string figures_section(const Comparison& comparison, const Terminal& terminal, bool all_rows) {
  TextTable table({{""}, figures("A"), figures("B"), {"Change"}});
  std::int64_t unchanged = 0;
  for (const Difference& figure : comparison.figures) {
    if (!all_rows && !figure.is_notable && figure.a && figure.b && !figure.a_is_nan && !figure.b_is_nan) {
      ++unchanged;
      continue;
    }
    table.add({figure.title, figure.a_is_nan ? "NaN" : figure_text(figure.key, figure.a, figure.unit),
               figure.b_is_nan ? "NaN" : figure_text(figure.key, figure.b, figure.unit),
               terminal.paint(figure.is_notable ? Colour::kBold : Colour::kDim, change_in_words(figure))});
  }
  return (table.has_figures() ? table.render(terminal, "  ") : "") + hidden_figures_note(unchanged, terminal);
}

std::string conclusions(const Comparison& comparison, const Terminal& terminal) {
  return terminal.wrap("  ", comparison.headline, Colour::kBold) +
         (comparison.code_change.empty() ? "" : terminal.wrap("  ", comparison.code_change)) +
         (comparison.gain ? terminal.wrap("  ", comparison.gain->text) : "");
}

Cell gain_cell(const std::optional<ExpectedGain>& gain) {
  if (!gain) return nested(std::nullopt);
  return nested(record_of("", {{"cause", Verbatim(cause_name(gain->cause))},
                               {"max_speedup", figure(gain->max_speedup)},
                               {"speedup", gain->speedup},
                               {"text", gain->text}}));
}

std::string comparison_text(const Comparison& comparison, const Terminal& terminal, bool all_rows) {
  std::string findings;
  for (const Finding& finding : comparison.gone)
    findings += terminal.wrap("  " + terminal.paint(Colour::kGreen, "Only in A  "), finding.message);
  for (const Finding& finding : comparison.added)
    findings += terminal.wrap("  " + terminal.paint(Colour::kYellow, "Only in B  "), finding.message);
  return stack({run_line("A", comparison.a, terminal) + run_line("B", comparison.b, terminal),
                conclusions(comparison, terminal), setup_section(comparison, terminal),
                figures_section(comparison, terminal, all_rows), findings});
}

Sheet setup_sheet(const Comparison& comparison) {
  using S = const SetupChange&;
  return sheet_of<SetupChange>("setup", comparison.setup,
                               {{{"key"}, &SetupChange::key},
                                {{"title"}, &SetupChange::title},
                                {csv_only("unit"), [](S) { return "text"; }},
                                {{"a"}, &SetupChange::a},
                                {{"b"}, &SetupChange::b},
                                {csv_only("change"), [](S) { return ""; }},
                                {csv_only("notable"), [](S) { return boolean(true); }}});
}

Sheet figures_sheet(const Comparison& comparison) {
  using D = const Difference&;
  return sheet_of<Difference>("figures", comparison.figures,
                              {{{"key"}, &Difference::key},
                               {{"title"}, &Difference::title},
                               {{"change_text"}, [](D one) { return Verbatim(change_in_words(one)); }},
                               {{"unit"}, [](D one) { return Verbatim(unit_name(one.unit)); }},
                               {{"a"}, &Difference::a},
                               {{"b"}, &Difference::b},
                               {{"change"}, &Difference::change},
                               {{"notable"}, [](D one) { return boolean(one.is_notable); }}});
}

std::string comparison_csv(const Comparison& comparison) {
  Sheet setup = setup_sheet(comparison), figures = figures_sheet(comparison);
  setup.csv_keys = figures.csv_keys = {"key", "unit", "a", "b", "change", "notable"};
  return sheet_csv(setup) + csv_rows(figures);
}

}  // namespace

std::string hidden_figures_note(std::int64_t count, const Terminal& terminal) {
  if (count == 0) return "";
  return terminal.wrap(
      "  ", fmt::format("{} hardly changed; --all shows every one.", counted(count, "figure")), Colour::kDim);
}

std::string comparison_json(const Comparison& comparison) {
  return sheets_json({judged_job_record("a", comparison.a.assessment.job, comparison.a.verdict),
                      judged_job_record("b", comparison.b.assessment.job, comparison.b.verdict),
                      record_of("", {{"headline", Verbatim(comparison.headline)},
                                     {"code_change", comparison.code_change},
                                     {"gain", gain_cell(comparison.gain)}}),
                      setup_sheet(comparison), figures_sheet(comparison),
                      findings_sheet("findings_only_in_a", comparison.gone),
                      findings_sheet("findings_only_in_b", comparison.added)});
}

Answer comparison_answer(const Comparison& comparison, const Terminal& terminal, bool all_rows) {
  return {.text = comparison_text(comparison, terminal, all_rows),
          .json = [&] { return comparison_json(comparison); },
          .csv = [&] { return comparison_csv(comparison); }};
}

}  // namespace fw
