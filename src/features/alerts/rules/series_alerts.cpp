#include "features/alerts/rules/series_alerts.h"

#include <algorithm>

#include "analysis/conditions/condition_table.h"
#include "analysis/gpu/memory_faults.h"
#include "analysis/series/derive.h"
#include "core/base/text.h"
#include "core/hardware/driver_events.h"
#include "core/hardware/xid.h"
#include "core/metrics/catalogue.h"
#include "features/alerts/rules/site_rules.h"
#include "features/alerts/rules/step_values.h"

namespace fw {
namespace {

struct Pace {
  Key key;
  const char* name;
};

// The first that a job has stands for its pace. MFU is throughput times a constant, so they drop alike.
constexpr Pace kPaces[] = {{"train_mfu_reported", "MFU"},
                           {"train_mfu", "MFU"},
                           {"train_tokens", "Throughput in tokens"},
                           {"train_tokens_per_gpu", "Throughput in tokens"},
                           {"train_flops_reported", "Throughput in FLOPs"},
                           {"train_samples", "Throughput in samples"},
                           {"train_step_time", "The rate of steps"},
                           {"gpu_tensor_active", "Tensor Core activity"},
                           {"gpu_sm_active", "SM activity"},
                           {"gpu_utilization", "GPU utilization"}};

constexpr Key kLinkErrors[] = {"gpu_nvlink_crc_errors", "gpu_nvlink_replays", "gpu_pcie_replays",
                               "rdma_errors"};
constexpr Key kOthers[] = {
    "collective_time",  "gpu_engine_active",  "gpu_temperature",      "gpu_power",
    "gpu_memory_ratio", "memory_limit_ratio", "memory_request_ratio", kUncorrectableError.key,
    kFailedRemap.key};

// Drift is slow, so it is judged less often and its history stays small.
constexpr Millis kDriftSteps = 10;

bool is_step_time(std::size_t pace) { return kPaces[pace].key.name() == "train_step_time"; }

Points link_errors(const Subject& subject, TimeRange range, Millis step) {
  std::map<Millis, double> sums;
  for (const Key key : kLinkErrors) {
    for (const Point& point : step_increases(subject.points(key.name()), range, step))
      sums[point.time] += point.value;
  }
  Points points;
  for (const auto& [time, sum] : sums) points.push_back({time, sum, step});
  return points;
}

Points points_of_means(const std::map<Millis, WeightedMean>& means) {
  Points points;
  points.reserve(means.size());
  for (const auto& [time, mean] : means) points.push_back({time, *mean.value()});
  return points;
}

}  // namespace

std::vector<std::string> SeriesAlerts::keys(const AlertSettings& settings) {
  std::set<std::string> all;
  const auto add = [&](const Metric& metric) {
    for (std::string& key : input_keys(metric)) all.insert(std::move(key));
  };
  for (const auto& [key, name] : kPaces) add(key.metric());
  for (const auto list : std::initializer_list<std::span<const Key>>{kLinkErrors, kOthers}) {
    for (const Key key : list) add(key.metric());
  }
  for (const MemoryFault& fault : kMemorySetAside) add(fault.key.metric());
  for (const AlertRule& rule : settings.rules) {
    for (const Metric* metric : rule.metrics) add(*metric);
  }
  return {all.begin(), all.end()};
}

template <class Make>
void SeriesAlerts::feed(AlertId rule, const Labels& labels, Millis step, const Points& points, Make make,
                        const Points& beside) {
  if (points.empty() || !settings_.is_on(rule.name())) return;
  AlertTracker::Latch& latch = tracker_.latch(rule.name(), labels);
  Watch& watch = watches_[&latch];
  if (!watch.detector) watch.detector = make();
  for (const Point& point : PointSpan(points).subspan(first_at(points, watch.done + 1))) {
    const PointSpan other = within(beside, {point.time, point.time});
    const auto holds =
        watch.detector->take({point.time, point.value,
                              other.empty() ? std::nullopt : std::optional(other[0].value), latch.is_firing},
                             latch.alert.reference);
    tracker_.judge(latch, point.time, step, holds, watch.detector->duration,
                   [&] { return watch.detector->describe(); });
    watch.done = point.time;
  }
}

void SeriesAlerts::take_device(const Job& job, const Subject& subject, TimeRange range) {
  const Millis step = settings_.step, slow_step = kDriftSteps * step;
  const Labels& labels = subject.labels;
  const auto medians = [&](Key key, Millis length) {
    return step_medians(shown_points(subject, key.metric()), range, length);
  };
  const auto has = [&](Key key) { return !subject.points(key.name()).empty(); };
  feed("link_error_drift", labels, slow_step, link_errors(subject, range, slow_step),
       make_error_drift_detector);
  feed(
      "temperature_drift", labels, slow_step, medians("gpu_temperature", slow_step),
      [&] { return make_temperature_detector(slow_step); }, medians("gpu_power", slow_step));
  const double most = std::ranges::find(rules_.scorecard, "nvlink_crc_errors", &ScoreRule::id)->act;
  const Points crc_errors = step_increases(subject.points("gpu_nvlink_crc_errors"), range, step);
  feed("scorecard_nvlink_crc_errors", labels, step, crc_errors,
       [&] { return make_error_rate_detector(most); });
  if (job.id.empty()) return;  // A node, whose GPUs nobody holds.
  // Means, since a GPU that works in bursts is not idle.
  const PointSpan busy = subject.points(has("gpu_utilization") ? "gpu_utilization" : "gpu_engine_active");
  Points means = step_medians(busy, range, step);
  for (Point& point : means)
    point.value = statistics_of(busy, {point.time - step, point.time}).value_or(Statistics{point.value}).mean;
  feed("gpu_idle", labels, step, means,
       [&] { return make_idle_detector(rules_.idle_utilization, settings_.idle_for); });
  feed("gpu_memory_low", labels, step, medians("gpu_memory_ratio", step),
       [&] { return make_memory_detector(step, std::nullopt); });
  const bool is_killed_at_request = !has("memory_limit") && job.scheduler == "slurm";
  const Key memory = is_killed_at_request ? Key("memory_request_ratio") : Key("memory_limit_ratio");
  feed("memory_low", labels, step, medians(memory, step),
       [&] { return make_memory_detector(step, rules_.memory_full); });
}

void SeriesAlerts::take_memory_errors(const Subject& gpu, TimeRange range) {
  const auto watch = [&](const MemoryFault& fault, AlertId rule, const char* message) {
    const PointSpan points = gpu.points(fault.key.name());
    for (std::size_t i = first_at(points, range.start); i < points.size(); ++i) {
      if (fault.shows(points[i].value, points[i == 0 ? 0 : i - 1].value) && settings_.is_on(rule.name()))
        tracker_.raise(rule.name(), gpu.labels, points[i].time, message).leaves_node_unfit = rule->drains;
    }
  };
  watch(kUncorrectableError, "ecc_uncorrected", "It had an uncorrectable memory error.");
  for (const MemoryFault& fault : kMemorySetAside)
    watch(fault, "row_remap", "Some of its memory went bad, and is being set aside.");
  watch(kFailedRemap, "row_remap_failed", "Remapping a memory row failed.");
  watch(kPendingRemap, "row_remap", "A memory row waits to be remapped.");
}

void SeriesAlerts::gather(const Subject& subject, TimeRange range) {
  for (std::size_t pace = 0; pace < std::size(kPaces) && pace <= pace_.value_or(pace); ++pace) {
    const PointSpan points = subject.points(kPaces[pace].key.name());
    // Code that leaves the Tensor Cores alone has a pace too.
    if (!pace_ && kPaces[pace].key.name() == "gpu_tensor_active" &&
        std::none_of(points.begin(), points.end(),
                     [&](const Point& point) { return point.value > 10 * rules_.tensor_unused; }))
      continue;
    for (const Point& point : step_medians(points, range, settings_.step)) {
      if (!is_step_time(pace) || point.value > 0)
        paces_[pace][point.time].add(is_step_time(pace) ? 1 / point.value : point.value, 1);
    }
  }
  if (!subject.labels.contains(label::kOperation)) return;
  Labels collective = subject.labels;
  std::erase_if(collective, [](const auto& entry) {
    return !is_one_of(entry.first, {label::kOperation, label::kSize, label::kRanks});
  });
  for (const Point& point : step_medians(subject.points("collective_time"), range, settings_.step))
    collectives_[collective][point.time].add(point.value, 1);
}

void SeriesAlerts::take(const Job& job, const Subject& subject, TimeRange range) {
  take_device(job, subject, range);
  take_memory_errors(subject, range);
  // The load of a server or a notebook comes and goes.
  if (!job.id.empty() && !is_one_of(job.kind, {job_kind::kServing, job_kind::kInteractive}))
    gather(subject, range);
  for (const AlertRule& rule : settings_.rules) {
    if (settings_.is_on(rule.name) && !needs_assessment(rule))
      judge_rule(rule, job, subject, range, settings_.step, tracker_);
  }
}

void SeriesAlerts::finish() {
  const Millis step = settings_.step;
  for (const auto& [labels, means] : std::exchange(collectives_, {}))
    feed("collective_time", labels, step, points_of_means(means),
         [&] { return make_collective_detector(step); });
  const auto paces = std::exchange(paces_, {});
  if (paces.empty()) return;
  const std::size_t pace = paces.begin()->first;
  const Unit unit = is_step_time(pace) ? Unit::kPerSecond : kPaces[pace].key.metric().unit;
  const bool has_changed = std::exchange(pace_, pace).value_or(pace) != pace;
  for (const auto& [rule, make] : {std::pair(AlertId("mfu_drop"), &make_drop_detector),
                                   {AlertId("mfu_zscore"), &make_zscore_detector}}) {
    // What was learnt of another figure does not carry over.
    if (AlertTracker::Latch& latch = tracker_.latch(rule.name(), {}); has_changed) {
      watches_.erase(&latch);
      tracker_.judge(latch, latch.judged + 1, step, /*holds=*/false, /*duration=*/0, {});
    }
    feed(rule, {}, step, points_of_means(paces.begin()->second),
         [&, maker = make] { return maker(settings_, kPaces[pace].name, unit); });
  }
}

void SeriesAlerts::take(const Event& event) {
  const bool is_of_gpu = is_one_of(event.kind, {event_kind::kGpuLost, event_kind::kGpuRecovery});
  if (!is_of_gpu && (!is_xid(event) || event.fault_class == FaultClass::kInfo)) return;
  const std::string rule = is_of_gpu ? event.kind
                                     : fmt::format("xid_{}", event.fault_class == FaultClass::kUnknown
                                                                 ? "unknown"
                                                                 : fault_class_name(event.fault_class));
  const auto built_in = AlertId::find(rule);
  if (!built_in || !settings_.is_on(rule)) return;
  Labels labels = event.labels;
  if (event.code) labels["code"] = std::to_string(*event.code);
  // An engine's series of an event has no words.
  const std::string text = event.text.empty() ? std::string((*built_in)->alert.meaning) : event.text;
  Alert& alert = tracker_.raise(rule, labels, event.time, text + ".");
  alert.leaves_node_unfit |= leaves_node_unfit(event);
  alert.advice = std::string(trim(fmt::format("{} {}", (*built_in)->alert.advice, action_for(event))));
}

}  // namespace fw
