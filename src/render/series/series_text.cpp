#include "render/series/series_text.h"

#include <set>
#include "analysis/series/statistics.h"
#include "core/base/text.h"
#include "render/report/state_strips.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

constexpr std::size_t kSparkCells = 30;

std::string trend(const SeriesLine& line, double highest, const SeriesView& view, const Terminal& terminal) {
  const TimeRange lived{std::max(view.range.start, view.job.start),
                        std::min(view.range.end, view.job.ending.time)};
  const auto cells = spark_cells(line, lived, view.aggregation, kSparkCells);
  if (line.metric->unit != Unit::kState) {
    const double top = line.metric->unit == Unit::kRatio ? std::max(1.0, highest) : highest;
    return terminal.paint(Colour::kCyan, sparkline(cells, 0, top));
  }
  std::string strip;
  for (const auto& cell : cells) strip += cell ? state_cell(static_cast<GpuState>(*cell), terminal) : " ";
  return strip;
}

}  // namespace

std::vector<std::optional<double>> spark_cells(const SeriesLine& line, TimeRange range,
                                               Aggregation aggregation, std::size_t count) {
  std::vector<std::optional<double>> cells;
  for (Millis i = 0; i < static_cast<Millis>(count); ++i) {
    const auto edge = [&](Millis at) {
      return range.start + range.length() * at / static_cast<Millis>(count);
    };
    const auto statistics = statistics_of(line.points, {edge(i), edge(i + 1)});
    const bool is_gauge = line.metric->kind != Kind::kCounter && line.metric->unit != Unit::kState;
    const auto which = line.metric->kind == Kind::kBits   ? &Statistics::max
                       : !is_gauge                        ? &Statistics::last
                       : aggregation == Aggregation::kMax ? &Statistics::max
                       : aggregation == Aggregation::kMin ? &Statistics::min
                                                          : &Statistics::mean;
    cells.push_back(statistics ? std::optional((*statistics).*which) : std::nullopt);
  }
  return cells;
}

std::string series_text(const SeriesView& view, const Terminal& terminal, bool name_missing) {
  const Job& job = view.job;
  const auto when = [&](Millis time) {
    return job.dated ? format_local_time(time) : format_duration(std::max<Millis>(0, time));
  };
  std::string out =
      fmt::format("{}  {} to {}, step {}, {}{}\n\n", terminal.paint(Colour::kBold, clipped(job.name, 40)),
                  when(view.range.start), when(view.range.end), format_duration(view.step),
                  aggregation_name(view.aggregation), job.simulated ? ", SIMULATED DATA" : "");
  const bool several_nodes = has_several_nodes(view);
  TextTable table(
      {{"Metric"}, {"Of"}, figures("Last"), figures("Min"), figures("Mean"), figures("Max"), {"Over time"}});
  // The series of one metric share a scale, so that an idle GPU looks idle.
  std::map<const Metric*, double> highest;
  for (const SeriesLine& line : view.lines)
    highest[line.metric] = std::max(highest[line.metric], line.max.value_or(0));
  const auto add = [&](const SeriesLine& line) {
    const Unit unit = line.metric->unit;
    table.add({std::string(line.metric->key), subject_name(line, several_nodes, *view.vendor),
               shown(line.last, unit), shown(line.min, unit),
               line.metric->kind == Kind::kCounter ? "" : shown(line.mean, unit), shown(line.max, unit),
               trend(line, std::max(highest[line.metric], line.max.value_or(0)), view, terminal)});
  };
  auto total = view.totals.begin();
  for (std::size_t i = 0; i < view.lines.size(); ++i) {
    add(view.lines[i]);
    const bool ends_metric = i + 1 == view.lines.size() || view.lines[i + 1].metric != view.lines[i].metric;
    if (ends_metric && total != view.totals.end() && total->metric == view.lines[i].metric) add(*total++);
  }
  if (!view.lines.empty())
    out += table.render(terminal) + (name_missing && !view.without_data.empty() ? "\n" : "");
  std::vector<std::string> missing;
  missing.reserve(view.without_data.size());
  for (const Metric* metric : view.without_data) missing.emplace_back(metric->key);
  if ((name_missing || view.lines.empty()) && !missing.empty())
    out += terminal.wrap("Not measured: ", join(missing, ", "));
  return out;
}

std::string subject_name(const SeriesLine& line, bool with_node, const Vendor& vendor) {
  const Labels& labels = line.labels;
  if (!line.job.empty()) {
    const std::string job = clipped(line.job, 80);
    const SeriesLine own{.metric = line.metric, .labels = labels, .members = line.members};
    return labels.empty() && line.members < 2 ? job : job + " " + subject_name(own, with_node, vendor);
  }
  if (line.members > 0) {
    const Combine rule = line.metric->combine;
    return fmt::format("{} of {}",
                       rule == Combine::kSum    ? "total"
                       : rule == Combine::kMean ? "mean"
                       : rule == Combine::kMax  ? "max"
                                                : "any",
                       line.members);
  }
  if (labels.contains(label::kOperation))
    return clipped(
        fmt::format("rank {} {} {}", label_value(labels, label::kRank), labels.at(label::kOperation),
                    byte_size(parse_number(label_value(labels, label::kSize)).value_or(0))),
        40);
  if (labels.contains(label::kRank)) return clipped("rank " + labels.at(label::kRank), 32);
  if (labels.empty() || labels.contains(label::kOrigin))
    return clipped(labels.empty() ? "job" : labels.at(label::kOrigin), 32);
  const std::string node =
      label_value(labels, labels.contains(label::kWorker) ? label::kWorker : label::kNode);
  const std::string part =
      is_gpu(labels) ? fmt::format("{} {}", vendor.noun, gpu_display_name(labels))
                     : label_value(labels, labels.contains(label::kPort) ? label::kPort : label::kMount);
  return clipped(part.empty() ? node : with_node ? node + " " + part : part, 32);
}

bool has_several_nodes(const SeriesView& view) {
  std::set<std::string> nodes;
  for (const SeriesLine& line : view.lines) nodes.insert(label_value(line.labels, label::kNode));
  nodes.erase("");
  return nodes.size() > (view.bands.empty() ? 1U : 0U);
}

}  // namespace fw
