#include "store/prometheus/jobs/series_lifetimes.h"

#include <algorithm>

#include "core/base/text.h"
#include "formats/gpu_log/rows/row_times.h"
#include "store/prometheus/names.h"
#include "store/prometheus/promql.h"

namespace fw {
namespace {

constexpr Millis kBucket = 15 * kMinute, kUsualScrape = 30 * kSecond;

TimeRange in_buckets(TimeRange range) {
  return {(range.start / kBucket + 1) * kBucket, (range.end / kBucket + 1) * kBucket};
}

Labels nameless(Labels labels) {
  labels.erase("__name__");
  return labels;
}

// The buckets in which the series may have begun, paused or ended.
void add_edges(PointSpan counts, std::set<Millis>& edges) {
  constexpr double kNearlyAll = 0.8;
  const double most = std::max_element(counts.begin(), counts.end(), [](const Point& a, const Point& b) {
                        return a.value < b.value;
                      })->value;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const bool is_inner =
        i > 0 && i + 1 < counts.size() && counts[i + 1].time - counts[i - 1].time == 2 * kBucket;
    if (!is_inner || counts[i].value < most * kNearlyAll) edges.insert(counts[i].time);
  }
}

Millis usual_step(PointSpan points) {
  std::vector<Millis> steps;
  for (std::size_t i = 1; i < points.size(); ++i) steps.push_back(points[i].time - points[i - 1].time);
  return steps.empty() ? kUsualScrape : std::min(kBucket, median_step(std::move(steps)));
}

}  // namespace

std::vector<std::pair<Labels, Millis>> first_seen(Engine& engine, const std::string& selector,
                                                  const std::string& labels, TimeRange window) {
  std::vector<std::pair<Labels, Millis>> found;
  for (EngineSeries& series :
       engine.steps(fmt::format("count by ({}) ({})", labels, over_time("count", selector, kBucket)),
                    in_buckets(window), kBucket))
    found.emplace_back(std::move(series.labels), series.points[0].time);
  return found;
}

std::vector<SeriesLifetime> series_lifetimes(Engine& engine, const std::string& selector) {
  const Fetched counted =
      engine.steps(over_time("count", selector, kBucket), in_buckets(engine.history()), kBucket);
  std::set<Millis> edges;
  for (const EngineSeries& series : counted) add_edges(series.points, edges);
  std::map<Labels, Points> exact;
  for (auto edge = edges.begin(); edge != edges.end();) {
    TimeRange range{*edge - kBucket + 1, *edge};
    for (++edge; edge != edges.end() && *edge == range.end + kBucket; ++edge) range.end = *edge;
    for (const EngineSeries& series : engine.samples(selector, range)) {
      Points& points = exact[nameless(series.labels)];
      points.insert(points.end(), series.points.begin(), series.points.end());
    }
  }

  std::vector<SeriesLifetime> found;
  for (const EngineSeries& series : counted) {
    const Labels labels = nameless(series.labels);
    const Points& points = exact[labels];
    const Millis interval = usual_step(points);
    std::vector<TimeRange> seen;
    for (const Point& point : points) seen.push_back({point.time, point.time});
    for (const Point& count : series.points) {
      if (!edges.contains(count.time)) seen.push_back({count.time - kBucket, count.time});
    }
    std::sort(seen.begin(), seen.end(), [](TimeRange a, TimeRange b) { return a.start < b.start; });
    for (const TimeRange& one : seen) {
      if (&one == seen.data() ||
          one.start - found.back().span.end > std::max(kGapIntervals * interval, kMinute))
        found.push_back({labels, one, interval});
      found.back().span.end = std::max(found.back().span.end, one.end);
    }
  }
  std::stable_sort(found.begin(), found.end(), [](const SeriesLifetime& a, const SeriesLifetime& b) {
    return a.span.start < b.span.start;
  });
  return found;
}

Placement& placement_for(std::vector<Placement>& placements, const SeriesLifetime& lifetime,
                         const RecordingFacts& facts) {
  const TimeRange near{lifetime.span.start - 2 * lifetime.interval,
                       lifetime.span.end + 2 * lifetime.interval};
  auto placement = std::find_if(placements.begin(), placements.end(), [&](const Placement& one) {
    return one.facts().node == facts.node && one.facts().worker == facts.worker &&
           one.facts().launch == facts.launch && one.outline.sampled.meets(near);
  });
  if (placement == placements.end()) {
    placement = placements.insert(placements.end(), Placement{{.facts = facts, .sampled = lifetime.span}});
    placement->facts().recording = std::to_string(placements.size());
    placement->facts().agent = RecordingFacts::kOfJob;
    // Scrapes are a few milliseconds off.
    constexpr Millis kGrain = 50;
    placement->facts().schedule =
        Schedule(std::max(kGrain, (lifetime.interval + kGrain / 2) / kGrain * kGrain));
  }
  TimeRange& sampled = placement->outline.sampled;
  sampled = {std::min(sampled.start, lifetime.span.start), std::max(sampled.end, lifetime.span.end)};
  placement->facts().created = placement->facts().start = sampled.start;
  return *placement;
}

void end_past_placements(std::vector<Placement>& placements, Millis now) {
  // An engine can take this long to show a sample.
  constexpr Millis kLatency = 10 * kSecond;
  for (Placement& placement : placements) {
    if (!placement.outline.ending &&
        now - placement.outline.sampled.end > 3 * placement.interval() + kLatency)
      placement.outline.ending = Ending{placement.outline.sampled.end};
  }
}

std::string host_of_instance(const Labels& labels) {
  const std::string instance = label_value(labels, "instance");
  return instance.substr(0, instance.ends_with(']') ? std::string::npos : instance.rfind(':'));
}

bool is_known_to_us(Engine& engine, const std::vector<Placement>& placements) {
  if (placements.empty() || !engine.has(engine_name::kJobInfo)) return false;
  TimeRange life{kForever, -kForever};
  for (const Placement& placement : placements)
    life = {std::min(life.start, placement.span().start - 1), std::max(life.end, placement.span().end)};
  const RecordingFacts& facts = placements[0].facts();
  const std::string matcher =
      label_is(facts.scheduler == kKubernetes ? "workload" : "slurm_job_id", facts.scheduler_ids[0]);
  return !engine.statistic("count", engine.selector({engine_name::kJobInfo}, matcher), life).empty();
}

}  // namespace fw
