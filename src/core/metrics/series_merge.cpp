#include "core/metrics/series_merge.h"

#include <optional>

#include "core/hardware/gpu_flags.h"
#include "core/metrics/catalogue.h"

namespace fw {
namespace {

void sort_by_start(std::vector<Points>& all) {
  std::erase_if(all, [](const Points& points) { return points.empty(); });
  std::ranges::stable_sort(all, [](const Points& a, const Points& b) { return a[0].time < b[0].time; });
}

bool earlier(const Point& a, const Point& b) { return a.time < b.time; }

// What a series contributes at some time: a value, nothing because it had not begun or was over,
// or an unknown amount because of a gap.
struct Contribution {
  std::optional<double> value;
  bool in_gap = false;
};

// `first_at`, for times that never fall.
class Walk {
 public:
  explicit Walk(PointSpan points) : points_(points) {}
  std::size_t to(Millis time) {
    while (next_ < points_.size() && points_[next_].time < time) ++next_;
    return next_;
  }

 private:
  PointSpan points_;
  std::size_t next_ = 0;
};

// In these two, `next` is the first point at or after `time`.
Contribution counter_at(PointSpan points, std::size_t next, Millis time) {
  if (next == points.size()) return {points.back().value};
  if (next == 0 || points[next].time == time) return {points[next].value};
  const Point& a = points[next - 1];
  const Point& b = points[next];
  return {a.value +
          (b.value - a.value) * static_cast<double>(time - a.time) / static_cast<double>(b.time - a.time)};
}

inline Contribution gauge_at(PointSpan points, std::size_t next, Millis time) {
  // Samples of one tick are stamped a little apart.
  if (next > 0 && time - points[next - 1].time < points[next - 1].interval / 2) {
    const bool next_is_nearer =
        next < points.size() && points[next].time - time < time - points[next - 1].time;
    return {points[next_is_nearer ? next : next - 1].value};
  }
  if (next == points.size()) return {};
  const Millis covered_from = covered_by(points, next).start;
  if (time > covered_from + (next == 0 ? points[0].interval / 2 : 0) || time == points[next].time)
    return {points[next].value};
  return {.in_gap = next > 0};
}

double apply(Combine rule, double a, double b) {
  if (rule == Combine::kMax) return std::max(a, b);
  if (rule == Combine::kAnyBit) return static_cast<double>(to_bits(a) | to_bits(b));
  return a + b;
}

Points combine_pair(PointSpan base, PointSpan other, Kind kind, Combine rule) {
  if (base.empty()) return {other.begin(), other.end()};
  const bool is_counter = kind == Kind::kCounter;
  Points grid;
  grid.reserve(base.size());
  Walk along(base);
  for (const Point& point : other) {
    const Contribution there = gauge_at(base, along.to(point.time), point.time);
    const bool extends_counter = is_counter && (&point == &other.back() || &point == other.data()) &&
                                 (point.time > base.back().time || point.time < base[0].time);
    if (extends_counter || (!there.value && (is_counter || !there.in_gap))) grid.push_back(point);
  }
  const auto added = static_cast<std::ptrdiff_t>(grid.size());
  grid.insert(grid.end(), base.begin(), base.end());
  std::inplace_merge(grid.begin(), grid.begin() + added, grid.end(), earlier);

  const auto value_at = [&](PointSpan points, Walk& walk, Millis time) {
    return is_counter ? counter_at(points, walk.to(time), time) : gauge_at(points, walk.to(time), time);
  };
  Walk in_base(base), in_other(other);
  std::size_t kept = 0;
  for (Point point : grid) {
    const Contribution a = value_at(base, in_base, point.time);
    const Contribution b = value_at(other, in_other, point.time);
    if (a.in_gap || b.in_gap) continue;
    point.value = a.value && b.value ? apply(rule, *a.value, *b.value)
                                     : a.value.value_or(b.value.value_or(point.value));
    grid[kept++] = point;
  }
  grid.resize(kept);
  return grid;
}

}  // namespace

// Recorders that began at different times count from different baselines. Nothing when they agree.
double counter_offset(const Point& known, PointSpan other) {
  const std::size_t next = first_at(other, known.time + 1);
  if (next == 0 || next == other.size() ||
      (known.value >= other[next - 1].value && known.value <= other[next].value))
    return 0;
  return known.value - *counter_at(other, first_at(other, known.time), known.time).value;
}

// As under `run` beside the agent.
void take_if_finer(Points& merged, PointSpan other) {
  const std::size_t from = first_at(merged, other.front().time);
  if (from == merged.size()) return;
  const Millis coarse = merged[std::min(from + 1, merged.size() - 1)].interval;
  const auto end =
      std::ranges::find_if(other, [&](const Point& point) { return point.interval * 2 > coarse; });
  if (end - other.begin() < 2) return;
  const auto gone =
      merged.erase(merged.begin() + from, merged.begin() + first_at(merged, (end - 1)->time + 1));
  merged.insert(gone, other.begin(), end);
}

Points merge_repeats(std::vector<Points> recordings, Kind kind) {
  sort_by_start(recordings);
  if (recordings.empty()) return {};
  Points merged = std::move(recordings[0]);
  for (std::size_t i = 1; i < recordings.size(); ++i) {
    if (kind != Kind::kCounter) take_if_finer(merged, recordings[i]);
    const Point known = merged.back();
    const double offset = kind == Kind::kCounter ? counter_offset(known, recordings[i]) : 0;
    for (const Point& point : recordings[i]) {
      if (point.time > known.time) merged.push_back({point.time, point.value + offset, point.interval});
    }
  }
  return merged;
}

void SeriesCombiner::add(PointSpan points, Millis due_until) {
  if (points.empty()) return;
  const Point& last = points.back();
  if (kind_ != Kind::kCounter && due_until - last.time > kGapIntervals * last.interval)
    silences_.push_back({last.time + last.interval / 2 + 1, due_until + last.interval / 2});
  combined_ = combine_pair(combined_, points, kind_, rule_);
  if (rule_ != Combine::kMean) return;
  Points ones(points.begin(), points.end());
  for (Point& point : ones) point.value = 1;
  members_ = combine_pair(members_, ones, kind_, Combine::kSum);
}

Points SeriesCombiner::result() const {
  Points points = combined_;
  for (std::size_t i = 0; i < members_.size(); ++i) points[i].value /= members_[i].value;
  std::erase_if(points, [&](const Point& point) {
    return std::ranges::any_of(silences_, [&](TimeRange silence) { return silence.holds(point.time); });
  });
  return points;
}

Series merge_recorded(std::vector<Series> recorded) {
  std::map<std::string, std::vector<Points>> repeats_by_part;
  for (const Series& series : recorded) repeats_by_part[label_value(series.info.labels, label::kPart)];
  for (Series& series : recorded) {
    const auto outer = series.info.labels.find(label::kWithin);
    if (outer != series.info.labels.end() && repeats_by_part.contains(outer->second)) continue;
    repeats_by_part[label_value(series.info.labels, label::kPart)].push_back(std::move(series.points));
  }
  if (repeats_by_part.contains(label::kWholePart))
    std::erase_if(repeats_by_part, [](const auto& entry) { return entry.first != label::kWholePart; });
  std::vector<Points> parts;
  parts.reserve(repeats_by_part.size());
  for (auto& [part, repeats] : repeats_by_part)
    parts.push_back(merge_repeats(std::move(repeats), recorded.front().info.kind));
  sort_by_start(parts);

  Series merged{std::move(recorded.front().info), {}};
  merged.info.labels.erase(label::kPart);
  merged.info.labels.erase(label::kWithin);
  if (parts.size() == 1) {
    merged.points = std::move(parts[0]);
    return merged;
  }
  // A worker waits as much as its worst rank, so shares of time are not averaged here. Those of the
  // phases are, since they must add up to 1.
  const Metric* metric = find_metric(merged.info.key);
  const Combine rule = !metric ? Combine::kSum
                       : metric->combine == Combine::kMean && !metric->key.starts_with("phase_")
                           ? Combine::kMax
                           : metric->combine;
  SeriesCombiner combiner(merged.info.kind, rule);
  for (const Points& part : parts)
    combiner.add(merged.info.kind == Kind::kCounter ? counter_growth(part) : part);
  merged.points = combiner.result();
  return merged;
}

}  // namespace fw
