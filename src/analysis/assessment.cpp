#include "analysis/assessment.h"

#include <set>
#include "analysis/gpu/working_power.h"
#include "analysis/series/derive.h"
#include "analysis/sizing/demand.h"
#include "core/base/text.h"
#include "core/hardware/gpu_flags.h"

namespace fw {
namespace {

GpuWindowMeans gpu_window_means(const Subject& gpu, TimeRange range) {
  const auto points = [&](Key key) { return gpu.points(key.name()); };
  Points faults(points("gpu_throttle_reasons").begin(), points("gpu_throttle_reasons").end());
  for (Point& point : faults) point.value = to_bits(point.value) & throttle::kFaults ? 1 : 0;
  return {
      window_means_of(
          points("gpu_utilization").empty() ? points("gpu_engine_active") : points("gpu_utilization"), range),
      window_means_of(points("gpu_sm_clock"), range),
      window_means_of(faults.empty() ? points("gpu_thermal_throttled") : faults, range),
      window_means_of(points("gpu_dram_active"), range)};
}

}  // namespace

MetricStatistics::MetricStatistics(const Subject& subject, TimeRange range) {
  for (const Metric& metric : catalogue()) {
    const Points points = shown_points(subject, metric);
    const auto statistics = shown_statistics(subject, metric, points, range);
    if (!statistics) continue;
    if (const auto increase = metric.kind == Kind::kCounter ? increase_over(points, range) : std::nullopt)
      increases_.emplace(metric.key, *increase);
    by_key_.emplace(metric.key, *statistics);
  }
  // A later release may have recorded keys that this one does not know.
  for (const Series& series : subject.series) {
    if (find_metric(series.info.key.substr(0, series.info.key.find(':')))) continue;
    if (const auto statistics = statistics_of(series.points, range))
      by_key_.emplace(series.info.key, *statistics);
  }
}

std::optional<double> MetricStatistics::get(Key key, double Statistics::* which) const {
  const auto found = by_key_.find(key.name());
  return found == by_key_.end() ? std::nullopt : if_known(found->second.*which);
}

std::optional<double> MetricStatistics::increase(Key counter) const {
  const auto found = increases_.find(counter.name());
  return found == increases_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> WorkerAssessment::memory_capacity() const {
  return tighter(metrics.max("memory_request"), metrics.max("memory_limit"));
}

std::optional<double> WorkerAssessment::memory_peak() const {
  constexpr double kOurOwn = 16 * kMiB, kKernelsShare = 1.0 / 16;
  const auto sampled = std::max(metrics.max("memory_usage"), metrics.max("memory_with_swap"));
  if (!sampled) return std::nullopt;
  // Between samples only the kernel's marks see a spike. A cgroup's counts the cache that it was charged for,
  // and a process's the files that it mapped, so only the mark that goes with memory_cache will do.
  const double mark = (metrics.max("memory_peak") ? kernels_peak : largest_process).value_or(0);
  const double spike = mark - metrics.max("memory_cache").value_or(0);
  // The marks also count flopwatch, page tables and the kernel's records of the cache.
  return spike > *sampled + kOurOwn + kKernelsShare * mark ? spike : *sampled;
}

bool WorkerAssessment::counts_shared_memory() const {
  return metrics.max("memory_shared") || metrics.max("memory_peak");
}

bool GpuAssessment::has_trickle() const {
  constexpr double kTrickle = 0.01;
  const auto idle = activity_by_state.find(GpuState::kIdle);
  return idle != activity_by_state.end() && idle->second.kernel_share() >= kTrickle;
}

bool GpuAssessment::holds_data() const {
  // More than an empty context, and than the few gigabytes that some NPUs show when idle.
  const auto used = metrics.max("gpu_memory_used");
  return used > std::max(1.5 * kGiB, metrics.max("gpu_memory_total").value_or(0) / 16);
}

bool GpuAssessment::was_seen_throughout() const {
  return timeline.active_share && timeline.time_spent().total() * 4 >= held * 3;
}

GpuActivity GpuAssessment::while_working() const {
  std::vector<std::pair<GpuActivity, Millis>> parts;
  for (const auto& [state, time] : timeline.time_by_state()) {
    if ((state != GpuState::kIdle || has_trickle()) && state != GpuState::kUnknown)
      parts.emplace_back(activity_by_state.at(state), time);
  }
  return mean_activity(parts);
}

const Vendor& JobAssessment::vendor() const {
  return vendor_named(gpus.empty() ? "" : gpus[0].inventory.vendor);
}

std::size_t JobAssessment::node_count() const {
  std::set<std::string> names;
  for (const NodeReport& node : nodes) names.insert(node.node);
  for (const GpuAssessment& gpu : gpus) names.insert(label_value(gpu.labels, label::kNode));
  return names.size();
}

TrueEnds JobAssessment::true_ends() const {
  return {!was_attached && (lived.start <= job.start || lived.start == job.latest_launch),
          job.has_ended() && job.state != JobState::kDetached && lived.end >= job.ending.time};
}

bool JobAssessment::is_whole_run() const {
  return (lived.start <= job.start || lived.start == job.latest_launch) && lived.end >= job.ending.time;
}

bool JobAssessment::is_too_short() const {
  constexpr Millis kFewestSamples = 10, kShortest = 5 * kSecond;
  return lived.length() < std::max(kShortest, (kFewestSamples - 1) * job.schedule.interval_at(0));
}

std::vector<const GpuAssessment*> JobAssessment::gpus_on(const Labels& node) const {
  std::vector<const GpuAssessment*> found;
  for (const GpuAssessment& gpu : gpus) {
    const bool is_anothers = node.contains(label::kWorker) && !gpu.inventory.worker.empty() &&
                             gpu.inventory.worker != node.at(label::kWorker);
    if (!is_anothers && label_value(gpu.labels, label::kNode) == label_value(node, label::kNode))
      found.push_back(&gpu);
  }
  return found;
}

std::vector<const GpuAssessment*> JobAssessment::all_gpus() const {
  std::vector<const GpuAssessment*> all;
  all.reserve(gpus.size());
  for (const GpuAssessment& gpu : gpus) all.push_back(&gpu);
  return all;
}

std::vector<const GpuAssessment*> JobAssessment::working_gpus() const {
  std::vector<const GpuAssessment*> working;
  for (const GpuAssessment& gpu : gpus) {
    if (!gpu.unused) working.push_back(&gpu);
  }
  return working;
}

std::vector<const WorkerAssessment*> JobAssessment::latest_workers() const {
  std::vector<const WorkerAssessment*> latest;
  for (const WorkerAssessment& worker : workers) {
    if (worker.last_seen >= job.latest_launch || lived.end < job.latest_launch) latest.push_back(&worker);
  }
  return latest;
}

std::vector<Labels> JobAssessment::unused_workers() const {
  constexpr double kNextToNothing = 0.02, kTimesBusier = 10, kLittleMemory = 256 * kMiB;
  const auto latest = latest_workers();
  double busiest = 0;
  for (const WorkerAssessment* worker : latest) busiest = std::max(busiest, worker->load.cores.value_or(0));
  std::vector<Labels> unused;
  for (const WorkerAssessment* worker : latest) {
    const auto cores = worker->load.cores;
    // One that holds data may be serving it to the others.
    if (!cores || *cores >= kNextToNothing || busiest < kNextToNothing * kTimesBusier ||
        worker->metrics.max("memory_usage") > kLittleMemory)
      continue;
    const auto its_gpus = gpus_on(worker->labels);
    if (std::none_of(its_gpus.begin(), its_gpus.end(),
                     [](const GpuAssessment* gpu) { return gpu->did_work(); }))
      unused.push_back(worker->labels);
  }
  return unused;
}

bool JobAssessment::had_oom_kill(const Labels& worker) const {
  return std::any_of(events.begin(), events.end(), [&](const Event& event) {
    return event.kind == event_kind::kOomKill && event.labels == worker;
  });
}

bool JobAssessment::was_oom_killed() const {
  if (job.ending.scheduler_state == "OUT_OF_MEMORY") return true;
  // A launcher takes a little while to notice that a worker died, and to end the rest.
  const Millis recently = job.ending.time - kMinute - job.schedule.interval_at(job.lifetime().length());
  const bool failed = job.state == JobState::kFailed || job.state == JobState::kKilled;
  return failed && std::any_of(events.begin(), events.end(), [&](const Event& event) {
           return event.kind == event_kind::kOomKill && event.time >= std::max(recently, job.latest_launch);
         });
}

bool JobAssessment::ran_to_success() const {
  return job.state == JobState::kSucceeded && !was_attached &&
         std::none_of(events.begin(), events.end(),
                      [](const Event& event) { return event.kind == event_kind::kEarlierFailure; });
}

bool JobAssessment::gpus_were_hidden() const {
  int unanswered = 0;
  for (const Event& event : events) {
    if (event.kind == event_kind::kDriverError || event.kind == event_kind::kRecorderCrashed) return true;
    if (!is_gpu(event.labels) && !event.labels.contains(label::kDriver)) continue;
    unanswered += (event.kind == event_kind::kSourceStalled) - (event.kind == event_kind::kSourceRecovered);
  }
  return unanswered > 0;
}

std::optional<double> JobAssessment::allocated(std::string Allocation::* figure) const {
  return parse_number(allocation.*figure);
}

GpuAssessment assess_gpu(const Subject& gpu, TimeRange range, bool has_peers, const HostHistory* host,
                         const Thresholds& limits, TrueEnds ends, const PowerBudget& budget) {
  GpuAssessment result{.labels = gpu.labels,
                       .metrics = {gpu, range},
                       .timeline = build_timeline(gpu, range, has_peers, limits, ends, budget)};
  for (const auto& [state, time] : result.timeline.time_by_state()) {
    const std::vector<TimeRange> ranges = result.timeline.ranges_in(state);
    result.activity_by_state[state] = activity_over(gpu, ranges);
    if (state == GpuState::kStarved && host) result.host_while_starved = host->over(ranges);
  }
  // Power alone gives no state, and still rules some out.
  if (result.timeline.spans.empty()) {
    const WorkByPower work = work_by_power(gpu, range, ends, limits);
    const GpuActivity activity = activity_over(gpu, {&work.range, 1});
    result.activity_by_state[GpuState::kUnknown] = activity;
    if (work.mostly_worked && !budget.is_shared) result.activity_by_state[GpuState::kBusy] = activity;
  }
  for (auto& [state, activity] : result.activity_by_state) activity.budget = budget;
  result.window_means = gpu_window_means(gpu, range);
  std::vector<TimeRange> judged, at_work;
  for (const StateSpan& span : result.timeline.spans) {
    judged.push_back(span.range);
    if (span.state != GpuState::kIdle && span.state != GpuState::kHung) at_work.push_back(span.range);
  }
  // Profiling counters can be dead.
  const PointSpan estimates =
      result.while_working().tensor ? gpu.points(Key("train_mfu_estimate").name()) : PointSpan();
  result.mfu_estimate = mean_over(estimates, judged);
  result.mfu_estimate_at_work = mean_over(estimates, at_work);
  return result;
}

WorkerAssessment assess_worker(const Subject& worker, TimeRange range, const HostHistory& history,
                               const Thresholds& limits) {
  WorkerAssessment result{worker.labels, {worker, range}, history.over({&range, 1})};
  for (const Series& series : worker.series)
    result.last_seen = std::max(result.last_seen, series.points.back().time);
  result.cpu_seconds = result.metrics.increase("cpu_time");
  // The kernel's mark counts from the start of the recording, and stops if strangers join the cgroup.
  const PointSpan marks = worker.points(Key("memory_peak").name());
  const PointSpan usage = worker.points(Key("memory_usage").name());
  result.cores_needed = cores_needed(history.cores(), range, limits.sizing_slowdown);
  result.memory_growth = steady_growth(usage, range);
  const auto mark = result.metrics.max("memory_peak");
  const bool spans_range =
      !marks.empty() &&
      (usage.empty() || (marks.back().time >= usage.back().time && usage[0].time >= range.start));
  if (spans_range && mark >= result.metrics.max("memory_usage")) result.kernels_peak = mark;
  return result;
}

void mark_unused(std::vector<GpuAssessment>& gpus) {
  // A program that merely looks at a GPU, or a passing neighbour, leaves a blip on it.
  constexpr double kBlips = 0.03, kTimesBusier = 10;
  std::optional<double> busiest;
  for (const GpuAssessment& gpu : gpus) busiest = std::max(busiest, gpu.timeline.active_share);
  for (GpuAssessment& gpu : gpus) {
    const auto active = gpu.timeline.active_share;
    gpu.unused =
        gpu.was_seen_throughout() && *active < kBlips && *busiest > 0 && *busiest > *active * kTimesBusier;
  }
}

}  // namespace fw
