#include "render/report/gpu_tables.h"

#include <algorithm>

#include "core/base/text.h"
#include "render/report/state_strips.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

constexpr std::size_t kFewestForTable = 4;

using Columns = std::vector<SiteColumn>;

Columns basic_columns() {
  return {{"Util", &Key("gpu_utilization").metric()},
          {"Mem busy", &Key("gpu_memory_busy").metric()},
          {"Max memory", &Key("gpu_memory_used").metric(), find_statistic("max")},
          {"Clock", &Key("gpu_sm_clock").metric()}};
}

// A name that the site chose stays as it is.
std::string heading_of(const SiteColumn& column, const Vendor& vendor) {
  const Columns ours = default_columns();
  return std::ranges::count(ours, column.name, &SiteColumn::name) > 0 ? vendor.phrase(column.name)
                                                                      : column.name;
}

std::string energy_of(const GpuAssessment& gpu) {
  if (!gpu.energy) return "";
  return (gpu.energy->is_partial    ? "≥"
          : gpu.energy->is_estimate ? "~"
                                    : "") +
         format_value(gpu.energy->joules, Unit::kJoules);
}

class GpuTables {
 public:
  GpuTables(const Report& report, const std::vector<const GpuAssessment*>& gpus, const Terminal& terminal)
      : report_(report), vendor_(report.assessment.vendor()), gpus_(gpus), terminal_(terminal) {}

  bool is_measured(const SiteColumn& column) const {
    return std::any_of(gpus_.begin(), gpus_.end(),
                       [&](const GpuAssessment* gpu) { return value(*gpu, column).has_value(); });
  }

  std::string table(const Columns& columns, bool with_energy = false) const {
    std::vector<TextTable::Heading> headings = {{"Node"}, {std::string(vendor_.noun)}};
    for (const SiteColumn& column : columns)
      headings.push_back(figures(clipped(heading_of(column, vendor_), 24)));
    headings.push_back(figures("Energy"));
    TextTable table(std::move(headings));
    for (const GpuAssessment* gpu : gpus_) {
      std::vector<std::string> cells = {clipped(label_value(gpu->labels, label::kNode), 24),
                                        clipped(gpu_display_name(gpu->labels), 10)};
      for (const SiteColumn& column : columns)
        cells.push_back(shown(value(*gpu, column), column.metric->unit));
      cells.push_back(with_energy ? energy_of(*gpu) : "");
      table.add(std::move(cells));
    }
    return table.has_figures() ? table.render(terminal_, "  ") : "";
  }

  std::string lines(const SiteColumn& column) const {
    constexpr std::size_t kBarWidth = 20;
    std::size_t width = 0;
    for (const GpuAssessment* gpu : gpus_)
      width = std::max(width, display_width(gpu_row_name(report_.assessment, *gpu)));
    std::string out = terminal_.wrap("  ", column_title(column, vendor_), Colour::kDim);
    for (const GpuAssessment* gpu : gpus_) {
      const auto figure = value(*gpu, column);
      const std::string meter =
          figure && column.metric->unit == Unit::kRatio ? terminal_.meter(*figure, kBarWidth) + " " : "";
      out += fmt::format("    {} {}  {}{}\n", vendor_.noun,
                         pad_right(gpu_row_name(report_.assessment, *gpu), width), meter,
                         figure ? format_value(*figure, column.metric->unit) : "not measured");
    }
    return out;
  }

 private:
  static std::optional<double> value(const GpuAssessment& gpu, const SiteColumn& column) {
    return gpu.metrics.get(Key(*column.metric), column.statistic->value);
  }

  const Report& report_;
  const Vendor& vendor_;
  const std::vector<const GpuAssessment*>& gpus_;
  const Terminal& terminal_;
};

// For our own headings, such as OCC. A site's have their `legend`.
std::string abbreviations(const Columns& columns, const Vendor& vendor, const Terminal& terminal) {
  std::vector<std::string> parts;
  for (const SiteColumn& column : columns) {
    if (column.long_name.empty() && is_one_of(column.name, {"OCC", "TC", "INT", "DRAM BW"}))
      parts.push_back(fmt::format("{}: {}", heading_of(column, vendor), column_title(column, vendor)));
  }
  return parts.empty() ? "" : terminal.wrap("  ", join(parts, " · "), Colour::kDim);
}

// What the short names stand for, and where to read more.
std::string legend(const Report& report, bool has_lines, const Terminal& terminal) {
  std::string out;
  for (const auto& [column, overall] : report.columns) {
    const bool needs_long_name = column.per_gpu && !has_lines && !column.long_name.empty();
    if (!overall || !(column.per_gpu || column.overall) || (!needs_long_name && column.docs_url.empty()))
      continue;
    out += terminal.wrap("  ",
                         fmt::format("{}: {} {}", column.name,
                                     column_title(column, report.assessment.vendor()), column.docs_url),
                         Colour::kDim);
  }
  return out;
}

}  // namespace

std::string column_title(const SiteColumn& column, const Vendor& vendor) {
  if (!column.long_name.empty()) return column.long_name;
  return vendor.phrase(column.metric->title) +
         (column.statistic->value == &Statistics::mean ? "" : fmt::format(", {}", column.statistic->name));
}

std::string gpu_tables(const Report& report, const std::vector<const GpuAssessment*>& gpus,
                       const Terminal& terminal) {
  const GpuTables tables(report, gpus, terminal);
  Columns basic = basic_columns(), details, links;
  std::size_t wanted = 0;
  for (const auto& [column, overall] : report.columns) {
    wanted += column.per_gpu ? 1 : 0;
    if (column.per_gpu && tables.is_measured(column))
      (column.metric->group == "gpu-interconnect" ? links : details).push_back(column);
  }
  std::vector<std::string> sections(1);
  const bool has_lines = wanted < kFewestForTable;
  if (has_lines) {
    for (const Columns* columns : {&details, &links}) {
      for (const SiteColumn& column : *columns) sections.push_back(tables.lines(column));
    }
  } else {
    // Without profiling counters only power and heat are left, which need no table of their own.
    if (details.size() < kFewestForTable) {
      basic.insert(basic.end(), details.begin(), details.end());
      details.clear();
    }
    sections.insert(sections.end(),
                    {tables.table(details) + abbreviations(details, report.assessment.vendor(), terminal),
                     tables.table(links)});
  }
  sections[0] = tables.table(basic, true);
  return stack(std::move(sections)) + rows_left_out(report.assessment.gpus.size() - gpus.size(), terminal) +
         legend(report, has_lines, terminal);
}

}  // namespace fw
