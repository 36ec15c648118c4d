#include "core/readings/gpu_sample.h"

#include <algorithm>

namespace fw {

SampleWalk::SampleWalk(const Subject& gpu, PointSpan leader) : leader_(leader) {
  for (const SampleField& field : kSampleFields) {
    if (const PointSpan points = gpu.points(field.key.name()); !points.empty())
      cursors_.push_back({points, 0, field.value});
  }
}

GpuSample SampleWalk::at(std::size_t index) {
  const Millis time = leader_[index].time;
  GpuSample sample;
  for (auto& [points, next, value] : cursors_) {
    // Mostly the series were sampled together. Those of a log without times can be paired no other way.
    if (index < points.size() && points[index].time == time) {
      sample.*value = points[next = index].value;
      continue;
    }
    while (next < points.size() && points[next].time < time) ++next;
    if (next < points.size() && covered_by(points, next).holds(time)) {
      sample.*value = points[next].value;
    } else if (next > 0 && time - points[next - 1].time < points[next - 1].interval) {
      sample.*value = points[next - 1].value;
    }
  }
  return sample;
}

std::string_view key_of_metric(const Series& series) {
  return std::string_view(series.info.key).substr(0, series.info.key.find(':'));
}

std::int64_t erase_within(Points& points, std::span<const TimeRange> stretches, TimeRange counted,
                          Erased which) {
  if (stretches.empty()) return 0;
  std::int64_t count = 0;
  std::size_t kept = 0;
  for (const Point& point : points) {
    while (!stretches.empty() && stretches.front().end < point.time) stretches = stretches.subspan(1);
    if (stretches.empty() || point.time < stretches.front().start ||
        (which == Erased::kOnlyZeros && point.value != 0)) {
      points[kept++] = point;
    } else if (counted.holds(point.time)) {
      ++count;
    }
  }
  points.resize(kept);
  return count;
}

Dropped dropped_from(std::span<const TimeRange> stretches, TimeRange counted, std::int64_t count) {
  Dropped dropped{count};
  for (const TimeRange stretch : stretches) {
    if (!stretch.meets(counted)) continue;
    dropped.first = std::min(dropped.first, std::max(stretch.start, counted.start));
    dropped.length += stretch.overlap(counted);
  }
  return dropped;
}

}  // namespace fw
