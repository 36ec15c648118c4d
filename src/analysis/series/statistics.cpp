#include "analysis/series/statistics.h"

#include <cmath>

#include "core/hardware/gpu_flags.h"

namespace fw {

std::optional<Statistics> statistics_of(PointSpan points, TimeRange range, Kind kind) {
  // The samples of a log without times all stand at one moment, and count alike.
  const bool is_timeless = points.size() > 1 && points.front().time == points.back().time;
  const Point *first = nullptr, *last = nullptr;
  double least = INFINITY, most = -INFINITY, origin = 0, weight = 0, sum = 0, squares = 0;
  std::uint64_t bits = 0;
  for_each_sample(points, range, [&](const Point& point, Millis covered) {
    if (!first) first = &point;
    last = &point;
    least = std::min(least, point.value);
    most = std::max(most, point.value);
    if (kind == Kind::kBits) bits |= to_bits(point.value);
    // Sums of distances from one sample keep their precision when values are large and vary little.
    if (weight == 0) origin = point.value;
    const double time = is_timeless ? 1 : static_cast<double>(covered), distance = point.value - origin;
    weight += time;
    sum += time * distance;
    squares += time * distance * distance;
  });
  if (!first) return std::nullopt;
  Statistics result{first->value, least, kind == Kind::kBits ? static_cast<double>(bits) : most};
  result.last = last->value;
  if (weight == 0) return result;
  result.mean = origin + sum / weight;
  result.stddev = std::sqrt(std::max(0.0, (squares - sum * sum / weight) / weight));
  result.coverage = std::min(1.0, weight / static_cast<double>(range.length()));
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
  if (points.empty()) return std::nullopt;
  double sum = 0, weight = 0, last = NAN;
  for (const TimeRange range : ranges) {
    for_each_sample(points, range, [&](const Point& point, Millis covered) {
      if (std::isnan(point.value)) return;
      sum += point.value * static_cast<double>(covered);
      weight += static_cast<double>(covered);
      last = point.value;
    });
  }
  return if_known(weight > 0 ? sum / weight : last);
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
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : (*std::max_element(values.begin(), upper) + *upper) / 2;
}

}  // namespace fw
