#include "analysis/gpu/working_power.h"

#include <algorithm>
#include <vector>

#include "analysis/series/statistics.h"
#include "core/metrics/catalogue.h"

namespace fw {

WorkByPower work_by_power(const Subject& gpu, TimeRange range, TrueEnds ends, const Thresholds& limits) {
  constexpr double kBeyondIdlePower = 300;  // In watts. The largest GPUs rest at about 240.
  const PointSpan power = gpu.points(Key("gpu_power").name());
  std::vector<ActivitySample> samples;
  for_each_sample(power, range, [&](const Point& point, Millis covered) {
    if (covered > 0)
      samples.push_back(
          {covered_by(power, &point - power.data()), point.value, point.value >= kBeyondIdlePower});
  });
  const auto working = working_span(samples, ends, limits);
  if (working.size() < samples.size()) range = {working.front().covered.start, working.back().covered.end};
  return {range, 2 * std::ranges::count_if(working, &ActivitySample::active) > std::ssize(working)};
}

}  // namespace fw
