#include "render/plot/plot.h"

#include <algorithm>

#include <map>
#include <numeric>
#include <tuple>
#include "analysis/gpu/gpu_state.h"
#include "core/base/text.h"
#include "render/plot/axes.h"
#include "render/series/series_text.h"
#include "render/sheet/terminal.h"

namespace fw {
namespace {

using Rgb = Drawing::Rgb;
using Anchor = Drawing::Anchor;

constexpr double kWidth = 960, kLeft = 96, kRight = kWidth - 32, kPanelHeight = 220, kSmall = 11;
constexpr Rgb kInk = 0x1b2028, kFaint = 0x59626e, kGrid = 0xe3e6ea, kBand = 0xcfe2f0, kEvent = 0xb42318;
// After Okabe and Ito's set for colour-blind readers, as on the page.
constexpr Rgb kLineColours[] = {0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                0x56b4e9, 0xd55e00, 0x6b6b6b, 0x8f7f00};
constexpr Rgb kStateColours[kGpuStateNames.size()] = {0xe3e6ea, 0xb4b9c0, 0x661100, 0xd55e00, 0x56b4e9,
                                                      0x009e73, 0xcc79a7, 0xf0e442, 0xe69f00, 0x0072b2};

struct LegendEntry {
  std::string name;
  Rgb colour;
  bool is_area = false, is_dashed = false;
};

// The stretches between gaps.
template <class Sample>
std::vector<std::span<const Sample>> runs_of(const std::vector<Sample>& points,
                                             const std::vector<TimeRange>& gaps) {
  std::vector<std::span<const Sample>> runs;
  auto first = points.begin();
  for (const TimeRange gap : gaps) {
    const auto end =
        std::find_if(first, points.end(), [&](const Sample& point) { return point.time > gap.start; });
    if (end != first) runs.emplace_back(first, end);
    first = end;
  }
  if (first != points.end()) runs.emplace_back(first, points.end());
  return runs;
}

class Plotter {
 public:
  Plotter(const SeriesView& view, const std::vector<Event>& events)
      : view_(view),
        events_(events),
        range_{std::max(view.range.start, view.job.start), std::min(view.range.end, view.job.ending.time)} {
    if (range_.length() < kSecond) range_ = {range_.start - kSecond, range_.end + kSecond};
    const Job& job = view.job;
    drawing_.width = kWidth;
    drawing_.title = clipped(job.name, 70) + (job.simulated ? " (SIMULATED DATA)" : "");
    drawing_.texts.push_back({{24, 30}, drawing_.title, 18, kInk});
    const std::string when = job.dated      ? fmt::format("{} to {} {}", format_local_time(range_.start),
                                                          format_local_time(range_.end), zone_name(range_.end))
                             : job.from_log ? "Time from the log's start"
                                            : "Time from each job's start";
    drawing_.texts.push_back({{24, 50},
                              fmt::format("{} · a point for each {} ({})", when, format_duration(view.step),
                                          aggregation_name(view.aggregation)),
                              12,
                              kFaint});
  }

  void add_panel(const Metric& metric) {
    std::vector<const SeriesLine*> lines;
    for (const SeriesLine& line : view_.lines) {
      if (line.metric == &metric) lines.push_back(&line);
    }
    const auto band = std::find_if(view_.bands.begin(), view_.bands.end(),
                                   [&](const SeriesBand& one) { return one.metric == &metric; });
    if (lines.empty() && band == view_.bands.end()) return;
    const std::string unit = metric.unit == Unit::kRatio ? "%" : std::string(unit_name(metric.unit));
    const bool has_unit = !is_one_of(unit, {"state", "number", "reasons", "status"});
    drawing_.texts.push_back({{kLeft, y_ + 22},
                              view_.vendor->phrase(metric.title) + (has_unit ? " (" + unit + ")" : ""),
                              14,
                              kInk});
    y_ += 36;
    std::vector<LegendEntry> legend =
        metric.unit == Unit::kState || metric.kind == Kind::kBits
            ? add_states(metric, lines)
            : add_values(metric, lines, band == view_.bands.end() ? nullptr : &*band);
    add_events(legend);
    add_time_axis();
    add_legend(legend);
  }

  Drawing finish() {
    drawing_.height = y_ + 12;
    return std::move(drawing_);
  }

 private:
  double x_of(double time) const {
    return kLeft + (kRight - kLeft) * std::clamp((time - static_cast<double>(range_.start)) /
                                                     static_cast<double>(range_.length()),
                                                 0.0, 1.0);
  }
  Drawing::Position at(Millis time, double value) const {
    return {x_of(static_cast<double>(time)), y_ + height_ * (axis_.high - value) / (axis_.high - axis_.low)};
  }

  std::string name_of(const SeriesLine& line) const {
    return subject_name(line, names_nodes_, *view_.vendor);
  }

  void add_run(std::vector<Drawing::Position> points, const LegendEntry& look) {
    if (points.size() == 1) drawing_.add_box(points[0].x - 2, points[0].y - 2, 4, 4, look.colour);
    if (points.size() > 1) drawing_.shapes.push_back({std::move(points), look.colour, 1.5, look.is_dashed});
  }

  void add_band(const SeriesBand& band, std::vector<LegendEntry>& legend) {
    legend = {{.name = fmt::format("least to most of {}", band.members), .colour = kBand, .is_area = true},
              {"median", kInk}};
    for (const auto run : runs_of(band.points, band.gaps)) {
      std::vector<Drawing::Position> edge, middle;
      for (const BandPoint& point : run) {
        edge.push_back(at(point.time, point.most));
        middle.push_back(at(point.time, point.median));
      }
      for (std::size_t i = run.size(); i > 0; --i) edge.push_back(at(run[i - 1].time, run[i - 1].least));
      drawing_.shapes.push_back({std::move(edge), kBand});
      add_run(std::move(middle), legend.back());
    }
  }

  void add_value_axis(const Metric& metric, const std::vector<const SeriesLine*>& lines,
                      const SeriesBand* band) {
    double least = 0, most = 0;
    std::optional<double> capacity = band ? band->capacity : std::nullopt;
    for (const SeriesLine* line : lines) {
      capacity = std::max(capacity, line->capacity);
      for (const Point& point : line->points)
        std::tie(least, most) = std::pair(std::min(least, point.value), std::max(most, point.value));
    }
    for (const BandPoint& point : band ? std::span(band->points) : std::span<const BandPoint>())
      std::tie(least, most) = std::pair(std::min(least, point.least), std::max(most, point.most));
    axis_ = value_axis(least, most, metric.unit, capacity);
    for (const Mark& mark : axis_.marks) {
      const double y = at(0, mark.at).y;
      drawing_.shapes.push_back({{{kLeft, y}, {kRight, y}}, kGrid, 1});
      drawing_.texts.push_back({{kLeft - 8, y + 4}, mark.label, kSmall, kFaint, Anchor::kEnd});
    }
  }

  std::vector<LegendEntry> add_values(const Metric& metric, const std::vector<const SeriesLine*>& lines,
                                      const SeriesBand* band) {
    height_ = kPanelHeight;
    add_value_axis(metric, lines, band);
    std::vector<LegendEntry> legend;
    if (band) add_band(*band, legend);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      legend.push_back({.name = name_of(*lines[i]),
                        .colour = kLineColours[i % std::size(kLineColours)],
                        .is_dashed = i / std::size(kLineColours) % 2 == 1});
      for (const auto run : runs_of(lines[i]->points, lines[i]->gaps)) {
        std::vector<Drawing::Position> points;
        for (const Point& point : run) points.push_back(at(point.time, point.value));
        add_run(std::move(points), legend.back());
      }
    }
    return legend;
  }

  // A row for each GPU, which for many is a heat map.
  std::vector<LegendEntry> add_states(const Metric& metric, const std::vector<const SeriesLine*>& lines) {
    constexpr double kTallestRow = 20, kLabelHeight = 14;
    const double row = std::min(kTallestRow, 2 * kPanelHeight / static_cast<double>(lines.size()));
    height_ = row * static_cast<double>(lines.size());
    struct Run {
      double left, right, top;
    };
    std::map<double, std::vector<Run>> by_state;
    double top = y_, labelled_to = y_;
    for (const SeriesLine* line : lines) {
      if (top >= labelled_to) {
        drawing_.texts.push_back(
            {{kLeft - 8, top + row / 2 + 3}, clipped(name_of(*line), 15), kSmall - 1, kFaint, Anchor::kEnd});
        labelled_to = top + kLabelHeight;
      }
      const Points& points = line->points;
      for (std::size_t first = 0, last = 0; first < points.size(); first = ++last) {
        while (last + 1 < points.size() && points[last + 1].value == points[first].value &&
               points[last + 1].time - points[last].time <= line->step * 3 / 2)
          ++last;
        by_state[points[first].value].push_back({x_of(static_cast<double>(points[first].time - line->step)),
                                                 x_of(static_cast<double>(points[last].time)), top});
      }
      top += row;
    }
    // Where rows share a pixel, the rarer state wins it.
    std::multimap<double, double, std::greater<>> by_area;
    for (const auto& [state, runs] : by_state)
      by_area.emplace(std::accumulate(runs.begin(), runs.end(), 0.0,
                                      [](double sum, const Run& run) { return sum + run.right - run.left; }),
                      state);
    std::vector<LegendEntry> legend;
    for (const auto& [area, state] : by_area) {
      const auto index = static_cast<std::size_t>(state);
      legend.push_back(
          metric.unit == Unit::kState
              ? LegendEntry{.name = std::string(kGpuStateNames[index]),
                            .colour = kStateColours[index],
                            .is_area = true}
              : LegendEntry{format_value(state, metric.unit),
                            state == 0 ? kGrid : kLineColours[legend.size() % std::size(kLineColours)],
                            true});
      for (const Run& run : by_state[state])
        drawing_.add_box(run.left, run.top, run.right - run.left,
                         row > 6 ? row - 2 : std::max(row + 0.5, 2.0), legend.back().colour);
    }
    return legend;
  }

  void add_events(std::vector<LegendEntry>& legend) {
    std::set<std::string> kinds;
    for (const Event& event : events_) {
      if (!range_.holds(event.time)) continue;
      const double x = x_of(static_cast<double>(event.time));
      drawing_.shapes.push_back(
          {.points = {{x, y_}, {x, y_ + height_}}, .colour = kEvent, .stroke = 1, .is_dashed = true});
      kinds.insert(event.kind);
    }
    if (!kinds.empty())
      legend.push_back({.name = clipped("events: " + join({kinds.begin(), kinds.end()}, ", "), 80),
                        .colour = kEvent,
                        .is_dashed = true});
  }

  void add_time_axis() {
    y_ += height_;
    drawing_.shapes.push_back({{{kLeft, y_}, {kRight, y_}}, kFaint, 1});
    for (const Mark& mark : time_marks(range_, view_.job.dated)) {
      drawing_.shapes.push_back({{{x_of(mark.at), y_}, {x_of(mark.at), y_ + 4}}, kFaint, 1});
      drawing_.texts.push_back({{x_of(mark.at), y_ + 18}, mark.label, kSmall, kFaint, Anchor::kMiddle});
    }
    y_ += 40;
  }

  void add_legend(const std::vector<LegendEntry>& legend) {
    constexpr double kSwatch = 18, kLineHeight = 18;
    double x = kLeft;
    for (const LegendEntry& entry : legend) {
      const double width = kSwatch + 6 + text_width(entry.name, kSmall);
      if (x > kLeft && x + width > kRight) std::tie(x, y_) = std::pair(kLeft, y_ + kLineHeight);
      if (entry.is_area) drawing_.add_box(x, y_ - 9, kSwatch, 10, entry.colour);
      if (!entry.is_area)
        drawing_.shapes.push_back({{{x, y_ - 4}, {x + kSwatch, y_ - 4}}, entry.colour, 2.5, entry.is_dashed});
      drawing_.texts.push_back({{x + kSwatch + 6, y_}, entry.name, kSmall, kInk});
      x += width + 18;
    }
    y_ += 10;
  }

  const SeriesView& view_;
  const std::vector<Event>& events_;
  bool names_nodes_ = has_several_nodes(view_);
  TimeRange range_;
  Drawing drawing_;
  ValueAxis axis_;
  double y_ = 56, height_ = 0;
};

}  // namespace

Drawing draw_plot(const SeriesView& view, const std::vector<const Metric*>& metrics,
                  const std::vector<Event>& events) {
  Plotter plotter(view, events);
  for (const Metric* metric : metrics) plotter.add_panel(*metric);
  return plotter.finish();
}

}  // namespace fw
