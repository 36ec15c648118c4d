#include "analysis/statistics.h"

#include <cmath>

#include "core/gpu_flags.h"

namespace fw {

std::optional<Statistics> statistics_of(PointSpan points, TimeRange range, Kind kind) {
  std::optional<Statistics> result;
  double weight = 0, squares = 0;
  // The samples of a log without times all stand at one moment, and count alike.
  const bool is_timeless = points.size() > 1 && points.front().time == points.back().time;
  for_each_sample(points, range, [&](const Point& point, Millis covered) {
    if (!result) result = Statistics{point.value, point.value, point.value};
    result->min = std::min(result->min, point.value);
    result->max = kind == Kind::kBits ? static_cast<double>(to_bits(result->max) | to_bits(point.value))
                                      : std::max(result->max, point.value);
    result->last = point.value;
    if (is_timeless) covered = 1;
    if (covered == 0) return;
    // West's update keeps its precision when values are large and vary little.
    if (weight == 0) result->mean = point.value;
    weight += static_cast<double>(covered);
    const double before = point.value - result->mean;
    result->mean += before * static_cast<double>(covered) / weight;
    squares += static_cast<double>(covered) * before * (point.value - result->mean);
  });
  if (result && weight > 0) {
    result->stddev = std::sqrt(std::max(0.0, squares / weight));
    result->coverage = std::min(1.0, weight / static_cast<double>(range.length()));
  }
  return result;
}

void WeightedMean::add(std::optional<double> value, double weight) {
  if (!value || std::isnan(*value)) return;
  sum_ += *value * weight;
  weight_ += weight;
  last_ = value;
}

std::optional<double> WeightedMean::value() const { return weight_ > 0 ? sum_ / weight_ : last_; }

std::optional<double> mean_over(PointSpan points, std::span<const TimeRange> ranges) {
  WeightedMean mean;
  for (const TimeRange range : ranges) {
    for_each_sample(points, range, [&](const Point& point, Millis covered) {
      mean.add(point.value, static_cast<double>(covered));
    });
  }
  return mean.value();
}

std::optional<double> increase_over(PointSpan counter, TimeRange range) {
  std::optional<double> total;
  for (std::size_t i = std::max<std::size_t>(1, first_at(counter, range.start));
       i < counter.size() && counter[i - 1].time <= range.end; ++i) {
    const TimeRange step{counter[i - 1].time, counter[i].time};
    const Millis inside = step.overlap(range);
    if (inside == 0 && step.length() > 0) continue;
    const double share =
        inside == step.length() ? 1 : static_cast<double>(inside) / static_cast<double>(step.length());
    total = total.value_or(0) + share * std::max(0.0, counter[i].value - counter[i - 1].value);
  }
  return total;
}

std::optional<double> median(std::vector<double> values) {
  if (values.empty()) return std::nullopt;
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace fw
