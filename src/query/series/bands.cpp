#include "query/series/bands.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <utility>
#include "analysis/series/statistics.h"

namespace fw {
namespace {

constexpr std::size_t kOutliers = 4;

void fold(std::span<SeriesLine> lines, SeriesView& view) {
  const Millis step = std::ranges::max_element(lines, {}, &SeriesLine::step)->step;
  const auto bucket_of = [&](const Point& point) {
    return (point.time - view.range.start + step / 2) / step;
  };
  std::map<Millis, std::vector<double>> values;
  SeriesBand band{lines[0].metric, std::ssize(lines), step};
  Millis interval = step;
  for (const SeriesLine& line : lines) {
    band.capacity = std::max(band.capacity, line.capacity);
    for (const Point& point : line.points) {
      values[bucket_of(point)].push_back(point.value);
      interval = std::max(interval, point.interval);
    }
  }
  std::map<Millis, double> middles;
  for (const auto& [bucket, all] : values) {
    const Millis time = std::min(view.range.start + bucket * step, view.range.end);
    if (!band.points.empty() && time - band.points.back().time > 2 * interval)
      band.gaps.push_back({band.points.back().time, time});
    band.points.push_back({time, *std::min_element(all.begin(), all.end()), middles[bucket] = *median(all),
                           *std::max_element(all.begin(), all.end())});
  }

  std::vector<std::pair<double, SeriesLine*>> by_distance;
  for (SeriesLine& line : lines) {
    double squares = 0;
    for (const Point& point : line.points) squares += std::pow(point.value - middles[bucket_of(point)], 2);
    by_distance.emplace_back(std::sqrt(squares), &line);
  }
  std::ranges::stable_sort(by_distance, [](const auto& a, const auto& b) { return a.first > b.first; });
  const double usual = by_distance[by_distance.size() / 2].first;
  for (const auto& [distance, line] : std::span(by_distance).first(std::min(kOutliers, by_distance.size()))) {
    if (distance > 2 * usual) view.lines.push_back(std::move(*line));
  }
  view.bands.push_back(std::move(band));
}

}  // namespace

void fold_into_bands(SeriesView& view, std::size_t most) {
  std::vector<SeriesLine> all = std::exchange(view.lines, {});
  for (auto first = all.begin(); first != all.end();) {
    const Metric* metric = first->metric;
    const auto end =
        std::find_if(first, all.end(), [&](const SeriesLine& line) { return line.metric != metric; });
    if (static_cast<std::size_t>(end - first) > most && metric->unit != Unit::kState &&
        metric->kind != Kind::kBits) {
      fold({first, end}, view);
    } else {
      view.lines.insert(view.lines.end(), std::make_move_iterator(first), std::make_move_iterator(end));
    }
    first = end;
  }
}

}  // namespace fw
