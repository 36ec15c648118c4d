#include "analysis/buckets.h"

#include <array>

#include "analysis/statistics.h"
#include "core/gpu_flags.h"

namespace fw {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"instant", "mean", "max", "min"};

Millis round_to(Millis value, Millis unit) { return (value + unit / 2) / unit * unit; }

double merged(double so_far, double next, Kind kind, Aggregation aggregation) {
  if (kind == Kind::kBits) return static_cast<double>(to_bits(so_far) | to_bits(next));
  if (kind != Kind::kCounter && aggregation == Aggregation::kMax) return std::max(so_far, next);
  if (kind != Kind::kCounter && aggregation == Aggregation::kMin) return std::min(so_far, next);
  return next;
}

}  // namespace

std::string_view aggregation_name(Aggregation aggregation) {
  return kNames[static_cast<std::size_t>(aggregation)];
}

std::optional<Aggregation> parse_aggregation(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  return found == kNames.end() ? std::nullopt
                               : std::optional(static_cast<Aggregation>(found - kNames.begin()));
}

Millis choose_step(Millis range, Millis recorded_interval) {
  constexpr Millis kPoints = 600, kRoundStep = 30 * kSecond;
  const Millis ideal = range / kPoints;
  const Millis unit = ideal < kRoundStep ? std::min(recorded_interval, kRoundStep) : kRoundStep;
  return std::max(round_to(ideal, unit), recorded_interval);
}

Millis finer_step(Millis step, Millis recorded_interval) {
  return std::max(round_to(step / 4, recorded_interval), recorded_interval);
}

Points coarsen(PointSpan points, Kind kind, TimeRange range, Millis step, Aggregation aggregation) {
  const bool averages = aggregation == Aggregation::kMean && kind != Kind::kCounter && kind != Kind::kBits;
  Points coarse;
  Millis bucket_end = 0;
  WeightedMean mean;
  const auto close_bucket = [&] {
    if (averages && !coarse.empty()) coarse.back().value = *mean.value();
  };
  for (std::size_t i = first_at(points, range.start); i < points.size() && points[i].time <= range.end; ++i) {
    const Point& point = points[i];
    // Samples come a moment after their grid point, and belong to the step that ends there.
    const Millis middle = point.time - range.start - point.interval / 2;
    if (coarse.empty() || middle > bucket_end || point.interval >= step) {
      close_bucket();
      coarse.push_back(point);
      mean = {};
      bucket_end = (middle + step - 1) / step * step;
    }
    if (averages) mean.add(point.value, static_cast<double>(covered_by(points, i).length()));
    coarse.back() = {point.time, merged(coarse.back().value, point.value, kind, aggregation),
                     std::max(step, point.interval)};
  }
  close_bucket();
  return coarse;
}

}  // namespace fw
