#include "core/series.h"

namespace fw {

PointSpan Subject::points(std::string_view key) const {
  for (const Series& one : series) {
    if (one.info.key == key) return one.points;
  }
  return {};
}

std::size_t first_at(PointSpan points, Millis time) {
  const auto earlier = [time](const Point& point) { return point.time < time; };
  return std::partition_point(points.begin(), points.end(), earlier) - points.begin();
}

PointSpan within(PointSpan points, TimeRange range) {
  const PointSpan rest = points.subspan(first_at(points, range.start));
  return rest.first(first_at(rest, range.end + 1));
}

Points counter_growth(PointSpan points) {
  Points growth(points.begin(), points.end());
  double total = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (i > 0) total += std::max(0.0, points[i].value - points[i - 1].value);
    growth[i].value = total;
  }
  return growth;
}

}  // namespace fw
