#include "core/readings/dead_counters.h"

#include <algorithm>

namespace fw {
namespace {

constexpr Key kEngine = "gpu_engine_active", kSm = "gpu_sm_active", kDram = "gpu_dram_active";
constexpr double kBusy = 0.2, kMemoryBusy = 0.1, kRealWork = 0.05, kHalfPower = 0.5;
constexpr int kEnough = 3;  // Contradicted zeros.

bool is_link_rate(const Metric& metric) {
  return metric.per == Per::kGpu && metric.unit == Unit::kBytesPerSecond;
}

// A kernel of one block keeps the GPU busy at an SM activity that may well be printed as 0.
bool does_real_work(const GpuSample& gpu, bool sm_has_worked) {
  if (gpu.memory_busy) return gpu.memory_busy >= kMemoryBusy && (gpu.sm || gpu.dram);
  if (!gpu.sm) return false;
  return gpu.power && gpu.power_limit ? *gpu.power >= kHalfPower * *gpu.power_limit : sm_has_worked;
}

bool has_a_zero(PointSpan points) { return std::ranges::find(points, 0.0, &Point::value) != points.end(); }

}  // namespace

bool is_profiling_counter(const Metric& metric) {
  return is_link_rate(metric) ||
         (metric.per == Per::kGpu && (metric.key.ends_with("_active") || metric.key.ends_with("_occupancy")));
}

void ZeroWatch::take(Millis time, bool is_zero, bool is_contradicted) {
  // Utilization tells of the last second, so for that long it may outlast a true zero.
  constexpr Millis kLongEnough = 2 * kSecond;
  constexpr int kPause = 3;
  if (!is_zero) {
    has_lived_ = true;
    is_dead_ = false;
    contradicted_ = 0;
  } else if (is_dead_) {
    return;
  } else if (is_contradicted) {
    if (contradicted_ == 0) since_ = time;
    contradicted_ = std::min(contradicted_ + 1, kEnough);
    ever_contradicted_ = std::min(ever_contradicted_ + 1, kEnough);
    fitting_in_a_row_ = 0;
    is_dead_ = contradicted_ == kEnough && time - since_ >= kLongEnough;
  } else {
    has_fitted_ = true;
    if (contradicted_ > 0 && ++fitting_in_a_row_ > kPause) contradicted_ = 0;
  }
}

bool ZeroWatch::never_lived() const {
  return !has_lived_ && ever_contradicted_ >= (has_fitted_ ? kEnough : 1);
}

void DeadCounterWatch::take(Millis time, const GpuSample& sample) {
  const double on_the_sms = std::max(sample.sm, sample.tensor).value_or(0);
  // Copies count as utilization and run no kernel, but they do show in the memory's bandwidth.
  const bool is_silent = on_the_sms == 0 && sample.dram.value_or(0) == 0;
  const bool is_busy = std::max(sample.utilization, sample.engine) >= kBusy;
  const bool all_are_silent = is_silent && sample.engine.value_or(0) == 0;
  const bool belies_silence = is_busy && (sample.engine == 0.0 || does_real_work(sample, sm_has_worked_));
  sm_has_worked_ |= sample.sm >= kRealWork;
  if (sample.engine) engine_.take(time, *sample.engine == 0, on_the_sms > 0 || (is_silent && is_busy));
  inner_.take(time, is_silent, belies_silence);
  links_.take(time, all_are_silent, belies_silence);
}

const ZeroWatch* DeadCounterWatch::watch_of(const Metric& metric) const {
  if (!is_profiling_counter(metric)) return nullptr;
  return &metric == &kEngine.metric() ? &engine_ : is_link_rate(metric) ? &links_ : &inner_;
}

Dropped drop_dead_counters(Subject& gpu, TimeRange counted) {
  PointSpan leader;
  bool has_zeros = false;
  for (const Key key : {kDram, kSm, kEngine}) {
    const PointSpan points = gpu.points(key.name());
    if (points.size() >= leader.size()) leader = points;
    has_zeros = has_zeros || has_a_zero(points);
  }
  if (!has_zeros) return {};

  DeadCounterWatch watches;
  std::vector<std::pair<const ZeroWatch*, std::vector<TimeRange>>> found;
  for (const Key key : {kEngine, kSm, Key("gpu_pcie_rx")})
    found.push_back({watches.watch_of(key.metric()), {}});
  SampleWalk walk(gpu, leader);
  for (std::size_t i = 0; i < leader.size(); ++i) {
    watches.take(leader[i].time, walk.at(i));
    for (auto& [watch, stretches] : found) {
      const auto since = watch->dead_since();
      if (since && (stretches.empty() || stretches.back().start != *since)) stretches.push_back({*since});
      if (since) stretches.back().end = leader[i].time;
    }
  }

  Dropped dropped;
  const TimeRange whole{leader.front().time, leader.back().time};
  for (auto& [watch, stretches] : found) {
    if (watch->never_lived()) stretches = {whole};
    std::int64_t count = 0;
    for (Series& series : gpu.series) {
      const Metric* metric = find_metric(key_of_metric(series));
      if (!metric || watches.watch_of(*metric) != watch) continue;
      const std::int64_t erased = erase_within(series.points, stretches, counted, Erased::kOnlyZeros);
      count += series.info.key == metric->key ? erased : 0;
    }
    if (count == 0) continue;
    const Dropped part = dropped_from(stretches, counted, count);
    dropped = {dropped.count + count, std::min(dropped.first, part.first),
               std::max(dropped.length, part.length)};
  }
  return dropped;
}

}  // namespace fw
