#include "render/jobs/sweep_comparison.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "query/jobs/job_labels.h"
#include "render/jobs/comparison.h"
#include "render/jobs/job_list.h"
#include "render/jobs/job_table.h"
#include "render/jobs/job_words.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

// A title, and then a cell for each job.
using SweepRow = std::vector<std::string>;

bool is_worth_showing(const SweepFigure& figure) {
  return figure.is_notable || std::ranges::any_of(figure.values, [](const auto& value) { return !value; });
}

// The first has the jobs' ids.
std::vector<SweepRow> sweep_rows(const SweepComparison& sweep, bool all_rows) {
  std::vector<SweepRow> rows = {{""}};
  for (const Job& job : sweep.runs.jobs) rows[0].push_back(printable(id_to_type(job)));
  for (const SweepSetting& setting : sweep.setup) {
    if (is_one_of(setting.key, {"command", "state"})) continue;  // The list above has them.
    SweepRow& row = rows.emplace_back(1, setting.title);
    for (const std::string& value : setting.values) row.push_back(clipped(value, 32));
  }
  for (const SweepFigure& figure : sweep.figures) {
    if (!all_rows && !is_worth_showing(figure)) continue;
    SweepRow& row = rows.emplace_back(1, figure.title);
    for (std::size_t i = 0; i < figure.values.size(); ++i) {
      const auto& summary = sweep.runs.jobs[i].summary;
      const bool is_nan = figure.key == "loss" && summary && summary->diverged;
      row.push_back(is_nan ? "NaN" : figure_text(figure.key, figure.values[i], figure.unit));
    }
  }
  return rows;
}

std::string block_of_jobs(const std::vector<SweepRow>& rows, std::size_t first, std::size_t end,
                          const Terminal& terminal) {
  std::vector<TextTable::Heading> headings = {{""}};
  for (std::size_t column = first; column < end; ++column) headings.push_back(figures(rows[0][column]));
  TextTable table(std::move(headings));
  for (std::size_t row = 1; row < rows.size(); ++row) {
    SweepRow cells = {rows[row][0]};
    for (std::size_t column = first; column < end; ++column)
      cells.push_back(rows[row][column].empty() ? "-" : rows[row][column]);
    table.add(std::move(cells));
  }
  return table.render(terminal, "  ");
}

// As many tables as the terminal's width calls for.
std::string side_by_side(const std::vector<SweepRow>& rows, const Terminal& terminal) {
  if (rows.size() == 1) return "";
  const auto width_of = [&](std::size_t column) {
    std::size_t width = 0;
    for (const SweepRow& row : rows) width = std::max(width, display_width(row[column]));
    return width + 2;
  };
  std::vector<std::string> blocks;
  for (std::size_t first = 1, end = 1; first < rows[0].size(); first = end) {
    std::size_t used = width_of(0) + width_of(end++);
    while (end < rows[0].size() && used + width_of(end) <= terminal.width) used += width_of(end++);
    blocks.push_back(block_of_jobs(rows, first, end, terminal));
  }
  return stack(std::move(blocks));
}

std::string sweep_text(const SweepComparison& sweep, const Terminal& terminal, bool all_rows) {
  std::string findings;
  for (const auto& [finding, jobs] : sweep.findings) {
    std::vector<std::string> ids;
    ids.reserve(jobs.size());
    for (const std::size_t job : jobs) ids.push_back(id_to_type(sweep.runs.jobs[job]));
    findings += terminal.wrap("  ", "Only in " + join(ids, ", "), Colour::kYellow) +
                terminal.wrap("    ", (ids.size() > 1 ? "In " + ids[0] + ": " : "") + finding.message);
  }
  const auto hidden =
      all_rows ? 0 : std::ssize(sweep.figures) - std::ranges::count_if(sweep.figures, is_worth_showing);
  return stack({job_table(sweep.runs, terminal), terminal.wrap("  ", sweep.headline, Colour::kBold),
                side_by_side(sweep_rows(sweep, all_rows), terminal) + hidden_figures_note(hidden, terminal),
                findings});
}

template <class Value>
Cell values_cell(const SweepComparison& sweep, const std::vector<Value>& values) {
  Sheet sheet{.headings = {{"job"}, {"value"}}};
  for (const Job& job : sweep.runs.jobs) sheet.rows.push_back({job.id, values[sheet.rows.size()]});
  return nested(std::move(sheet));
}

Sheet sweep_findings_sheet(const SweepComparison& sweep) {
  using F = const SweepFinding&;
  return sheet_of<SweepFinding>(
      "findings", sweep.findings,
      {{{"id"}, [](F one) { return std::string(one.first.id.name()); }},
       {{"severity"}, [](F one) { return Verbatim(severity_name(one.first.severity)); }},
       {{"message"}, [](F one) { return Verbatim(one.first.message); }},
       {{"jobs"}, [&](F one) {
          std::vector<std::string> ids;
          ids.reserve(one.jobs.size());
          for (const std::size_t job : one.jobs) ids.push_back(sweep.runs.jobs[job].id);
          return ids;
        }}});
}

// The list's, with a column for each figure that it lacks.
std::string sweep_csv(const SweepComparison& sweep) {
  Sheet sheet = listed_jobs_sheet(sweep.runs);
  for (const SweepFigure& figure : sweep.figures) {
    if (std::ranges::count(sheet.csv_keys, figure.key) > 0) continue;
    sheet.csv_keys.push_back(figure.key);
    sheet.append_columns(sheet_of<std::optional<double>>(
        "", figure.values, {{{figure.key}, [](const std::optional<double>& value) { return value; }}}));
  }
  return sheet_csv(sheet);
}

}  // namespace

std::string sweep_json(const SweepComparison& sweep) {
  using F = const SweepFigure&;
  return sheets_json(
      {listed_jobs_sheet(sweep.runs), record_of("", {{"headline", Verbatim(sweep.headline)}}),
       sheet_of<SweepSetting>(
           "setup", sweep.setup,
           {{{"key"}, &SweepSetting::key},
            {{"title"}, &SweepSetting::title},
            {{"values"}, [&](const SweepSetting& one) { return values_cell(sweep, one.values); }}}),
       sheet_of<SweepFigure>("figures", sweep.figures,
                             {{{"key"}, &SweepFigure::key},
                              {{"title"}, &SweepFigure::title},
                              {{"unit"}, [](F one) { return Verbatim(unit_name(one.unit)); }},
                              {{"values"}, [&](F one) { return values_cell(sweep, one.values); }},
                              {{"notable"}, [](F one) { return boolean(one.is_notable); }}}),
       sweep_findings_sheet(sweep)});
}

Answer sweep_answer(const SweepComparison& sweep, const Terminal& terminal, bool all_rows) {
  return {.text = sweep_text(sweep, terminal, all_rows),
          .json = [&] { return sweep_json(sweep); },
          .csv = [&] { return sweep_csv(sweep); }};
}

}  // namespace fw
