#include "render/accounting_text.h"

#include "core/text.h"
#include "core/workload.h"
#include "render/text_table.h"

namespace fw {

std::string accounted_gpu_table(const Report& report, const Terminal& terminal, bool all_rows) {
  if (!report.accounting || report.accounting->gpus.empty()) return "";
  const std::vector<Document>& gpus = report.accounting->gpus;
  TextTable table({{"Node"}, {"GPU"}, figures("Util"), figures("Max memory"), figures("Of")});
  const std::size_t rows = rows_to_show(gpus.size(), all_rows);
  for (const Document& gpu : std::span(gpus).first(rows))
    table.add({clipped(label_value(gpu.labels, label::kNode), 24),
               clipped(label_value(gpu.labels, label::kGpu), 10),
               shown(figure_in(gpu.fields, "utilization"), Unit::kRatio),
               shown(figure_in(gpu.fields, "memory_peak_bytes"), Unit::kBytes),
               shown(figure_in(gpu.fields, "memory_bytes"), Unit::kBytes)});
  return table.render(terminal, "  ") + rows_left_out(gpus.size() - rows, terminal);
}

std::string shadow_text(const ShadowComparison& comparison, const Terminal& terminal) {
  std::string total = terminal.wrap(
      "",
      fmt::format(
          "Compared {}; {} differ by over 5%. Left out: {} without a stored summary, {} without a recording.",
          counted(std::ssize(comparison.jobs), "job"), comparison.differing(), comparison.without_summary,
          comparison.without_recording));
  if (comparison.jobs.empty()) return total;
  std::vector<TextTable::Heading> headings = {{"Job"}, {"User"}};
  for (const ShadowFigure& figure : comparison.jobs[0].figures)
    headings.push_back(figures(std::string(figure.title)));
  TextTable table(std::move(headings));
  for (const ShadowedJob& job : comparison.jobs) {
    std::vector<std::string> cells = {printable(job.id), clipped(job.user, 16)};
    for (const ShadowFigure& figure : job.figures) {
      const auto cell = [&](std::optional<double> value) {
        return value ? format_value(*value, figure.unit) : "-";
      };
      cells.push_back(!figure.theirs && !figure.ours
                          ? ""
                          : terminal.paint(figure.differs ? Colour::kRed : Colour::kPlain,
                                           fmt::format("{}{} / {}", figure.differs ? "! " : "",
                                                       cell(figure.theirs), cell(figure.ours))));
    }
    table.add(std::move(cells));
  }
  return "Each figure is Jobstats' / ours.\n" + table.render(terminal) + total;
}

}  // namespace fw
