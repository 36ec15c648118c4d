#include "analysis/assessment.h"

#include "analysis/derive.h"

namespace fw {

MetricStatistics::MetricStatistics(const Subject& subject, TimeRange range) {
  for (const Metric& metric : catalogue()) {
    const Points points = shown_points(subject, metric);
    const auto statistics = statistics_of(points, range, metric.kind);
    if (!statistics) continue;
    if (const auto increase = metric.kind == Kind::kCounter ? increase_over(points, range) : std::nullopt)
      increases_.emplace(metric.key, *increase);
    by_key_.emplace(metric.key, *statistics);
  }
  // A later release may have recorded keys that this one does not know.
  for (const Series& series : subject.series) {
    if (find_metric(series.info.key)) continue;
    if (const auto statistics = statistics_of(series.points, range))
      by_key_.emplace(series.info.key, *statistics);
  }
}

std::optional<double> MetricStatistics::get(Key key, double Statistics::* which) const {
  const auto found = by_key_.find(key.name());
  return found == by_key_.end() ? std::nullopt : std::optional(found->second.*which);
}

std::optional<double> MetricStatistics::increase(Key counter) const {
  const auto found = increases_.find(counter.name());
  return found == increases_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> WorkerAssessment::memory_capacity() const {
  return tighter(metrics.max("memory_request"), metrics.max("memory_limit"));
}

bool JobAssessment::was_oom_killed() const {
  // A launcher takes a little while to notice that a worker died, and to end the rest.
  const Millis recently = job.ending.time - kMinute - job.schedule.interval_at(job.lifetime().length());
  const bool failed = job.state == JobState::kFailed || job.state == JobState::kKilled;
  return failed && std::any_of(events.begin(), events.end(), [&](const Event& event) {
           return event.kind == event_kind::kOomKill && event.time >= std::max(recently, job.latest_launch);
         });
}

GpuAssessment assess_gpu(const Subject& gpu, TimeRange range, bool has_peers, const HostHistory* host,
                         const Thresholds& limits) {
  GpuAssessment result{.labels = gpu.labels,
                       .metrics = {gpu, range},
                       .timeline = build_timeline(gpu, range, has_peers, limits)};
  for (const auto& [state, time] : result.timeline.time_by_state()) {
    const std::vector<TimeRange> ranges = result.timeline.ranges_in(state);
    result.activity_by_state[state] = activity_over(gpu, ranges);
    if (state == GpuState::kStarved && host) result.host_while_starved = host->over(ranges);
  }
  return result;
}

WorkerAssessment assess_worker(const Subject& worker, TimeRange range, const HostHistory& history) {
  WorkerAssessment result{worker.labels, {worker, range}, history.over({&range, 1})};
  for (const Series& series : worker.series)
    result.last_seen = std::max(result.last_seen, series.points.back().time);
  result.cpu_seconds = result.metrics.increase("cpu_time");
  result.memory_peak = result.metrics.max("memory_usage");
  // The kernel's mark counts from the start of the recording, and stops if strangers join the cgroup.
  const PointSpan marks = worker.points(Key("memory_peak").name());
  const PointSpan usage = worker.points(Key("memory_usage").name());
  const auto mark = result.metrics.max("memory_peak");
  const bool spans_range =
      !marks.empty() &&
      (usage.empty() || (marks.back().time >= usage.back().time && usage[0].time >= range.start));
  if (mark && spans_range && mark >= result.memory_peak) {
    result.memory_peak = mark;
    result.memory_peak_is_lower_bound = false;
  }
  return result;
}

void mark_unused(std::vector<GpuAssessment>& gpus) {
  // A program that merely looks at a GPU, or a passing neighbour, leaves a blip on it.
  constexpr double kBlips = 0.03, kTimesBusier = 10;
  std::optional<double> busiest;
  for (const GpuAssessment& gpu : gpus) busiest = std::max(busiest, gpu.timeline.active_share);
  for (GpuAssessment& gpu : gpus) {
    const auto active = gpu.timeline.active_share;
    gpu.unused = active && *active < kBlips && *busiest > 0 && *busiest > *active * kTimesBusier;
  }
}

}  // namespace fw
