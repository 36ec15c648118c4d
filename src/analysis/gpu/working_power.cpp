#include "analysis/gpu/working_power.h"

#include <vector>

#include "analysis/series/statistics.h"
#include "core/metrics/catalogue.h"

namespace fw {

TimeRange working_range_by_power(const Subject& gpu, TimeRange range, TrueEnds ends,
                                 const Thresholds& limits) {
  const PointSpan power = gpu.points(Key("gpu_power").name());
  std::vector<ActivitySample> samples;
  for_each_sample(power, range, [&](const Point& point, Millis covered) {
    if (covered > 0)
      samples.push_back(
          {covered_by(power, &point - power.data()), point.value, point.value >= kBeyondIdlePower});
  });
  const auto working = working_span(samples, ends, limits);
  return working.size() == samples.size()
             ? range
             : TimeRange{working.front().covered.start, working.back().covered.end};
}

}  // namespace fw
