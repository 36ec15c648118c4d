#include "analysis/gpu/gpu_timeline.h"

#include <algorithm>
#include <array>

#include "analysis/gpu/activity_reader.h"
#include "analysis/gpu/kernel_load.h"
#include "analysis/gpu/working_span.h"
#include "analysis/series/statistics.h"
#include "core/metrics/catalogue.h"

namespace fw {
namespace {

constexpr std::size_t kFewestSamples = 3;

// The series that say whether a GPU did anything, and the level from which each does.
class Signs {
 public:
  Signs(const Subject& gpu, const PowerBudget& budget, const Thresholds& limits)
      : kernels_{{{gpu.points(Key("gpu_utilization").name()), limits.idle_utilization},
                  {gpu.points(Key("gpu_engine_active").name()), limits.idle_utilization},
                  {gpu.points(Key("gpu_sm_active").name()), limits.idle_sm_active}}},
        peaks_{{{gpu.points(std::string(Key("gpu_utilization").name()) + kMostSuffix),
                 limits.idle_utilization}}},
        transfers_{{{gpu.points(Key("gpu_pcie_rx").name()), limits.transfer_rate},
                    {gpu.points(Key("gpu_pcie_tx").name()), limits.transfer_rate}}},
        proofs_{{{gpu.points(Key("gpu_dram_active").name()), kBeyondCopies},
                 {gpu.points(Key("gpu_tensor_active").name()), limits.idle_utilization},
                 {gpu.points(Key("gpu_fp64_active").name()), limits.idle_utilization},
                 {gpu.points(Key("gpu_fp32_active").name()), limits.idle_utilization},
                 {gpu.points(Key("gpu_fp16_active").name()), limits.idle_utilization}}} {
    has_sm_activity_ = !gpu.points(Key("gpu_sm_active").name()).empty();
    const auto measured = statistics_of(gpu.points(Key("gpu_power_limit").name()), {-kForever, kForever});
    if (const auto limit = measured ? measured->max : budget.default_limit; limit > 0.0 && !budget.is_shared)
      full_power_[0] = {gpu.points(Key("gpu_power").name()), limits.compute_power * *limit};
    // Without those, work in the memory or in a pipe shows that kernels ran. Its absence shows nothing.
    const std::array<Sign, 5> effects = {
        {{gpu.points(Key("gpu_dram_active").name()), limits.idle_sm_active},
         {gpu.points(Key("gpu_tensor_active").name()), limits.idle_sm_active},
         {gpu.points(Key("gpu_fp64_active").name()), limits.idle_sm_active},
         {gpu.points(Key("gpu_fp32_active").name()), limits.idle_sm_active},
         {gpu.points(Key("gpu_fp16_active").name()), limits.idle_sm_active}}};
    if (pace_setter().empty() && any_reaches(effects, {-kForever, kForever})) kernels_ = effects;
  }

  // The fullest series that is not stuck at 0 while another moves.
  PointSpan pace_setter() const {
    PointSpan best;
    bool best_moves = false;
    for (const auto& [points, level] : kernels_) {
      const bool moves =
          std::any_of(points.begin(), points.end(), [](const Point& point) { return point.value > 0; });
      if (moves != best_moves ? moves : points.size() * 2 > best.size() * 3)
        std::tie(best, best_moves) = std::pair(points, moves);
    }
    return best;
  }
  bool kernel_in(TimeRange range) const {
    return any_reaches(kernels_, range) || any_reaches(peaks_, range) || any_reaches(proofs_, range) ||
           (full_power_in(range) && !has_sm_activity_);
  }
  bool full_power_in(TimeRange range) const { return any_reaches(full_power_, range); }
  bool transfer_in(TimeRange range) const { return any_reaches(transfers_, range); }

 private:
  using Sign = std::pair<PointSpan, double>;

  static bool any_reaches(std::span<const Sign> signs, TimeRange range) {
    return std::any_of(signs.begin(), signs.end(), [&](const Sign& sign) {
      if (sign.first.empty()) return false;
      PointSpan points = within(sign.first, {std::min(range.start + 1, range.end), range.end});
      // A range between two samples is told of by the later.
      const std::size_t next = points.empty() ? first_at(sign.first, range.end) : sign.first.size();
      if (next < sign.first.size() && covered_by(sign.first, next).overlap(range) > 0)
        points = sign.first.subspan(next, 1);
      return std::any_of(points.begin(), points.end(),
                         [&](const Point& point) { return point.value >= sign.second; });
    });
  }

  std::array<Sign, 5> kernels_;
  std::array<Sign, 1> peaks_;
  std::array<Sign, 2> transfers_;
  std::array<Sign, 5> proofs_;  // Of kernels, whatever utilization says.
  std::array<Sign, 1> full_power_;
  bool has_sm_activity_ = false;
};

std::vector<ActivitySample> activity_samples_of(const Signs& signs, TimeRange range) {
  const PointSpan points = signs.pace_setter();
  std::vector<ActivitySample> activity_samples;
  for_each_sample(points, range, [&](const Point& point, Millis covered) {
    if (covered == 0) return;
    const TimeRange whole = covered_by(points, &point - points.data());
    activity_samples.push_back({{std::max(whole.start, range.start), std::min(whole.end, range.end)},
                                point.value,
                                signs.kernel_in(whole) || signs.transfer_in(whole),
                                signs.full_power_in(whole)});
  });
  return activity_samples;
}

// A window never spans a gap. A short one at the end of a stretch joins the one before.
std::vector<TimeRange> cut_windows(std::span<const ActivitySample> activity_samples, Millis length) {
  std::vector<TimeRange> windows;
  for (std::size_t first = 0, end = 0; first < activity_samples.size(); first = end) {
    TimeRange window = activity_samples[first].covered;
    for (end = first + 1; end < activity_samples.size() && activity_samples[end].covered.start == window.end;
         ++end) {
      if (window.length() >= length - length / 100 && end - first >= kFewestSamples) break;
      window.end = activity_samples[end].covered.end;
    }
    const bool is_short = window.length() < length / 2 || end - first < kFewestSamples;
    if (is_short && !windows.empty() && windows.back().end == window.start) {
      windows.back().end = window.end;
    } else {
      windows.push_back(window);
    }
  }
  return windows;
}

bool is_full_work(const ActivitySample& sample, const Thresholds& limits) {
  return sample.active && (sample.at_power_limit || sample.level >= limits.saturated_utilization);
}

// Whether the work from `first` up to the next stop is a burst at full load. A starved GPU's utilization also
// shows 100% in a glimpse or two, but its power has no time to rise.
template <class Iterator>
bool starts_burst(const Iterator& first, const Iterator& end, const Thresholds& limits) {
  if (first == end) return true;
  const Iterator stop = std::find_if(first, end, [](const ActivitySample& sample) { return !sample.active; });
  const auto full =
      std::count_if(first, stop, [&](const ActivitySample& sample) { return is_full_work(sample, limits); });
  return 2 * full >= stop - first &&
         (static_cast<std::size_t>(stop - first) >= kFewestSamples ||
          std::any_of(first, stop, [](const ActivitySample& sample) { return sample.at_power_limit; }));
}

// A stall has windows of its own, so that those beside it are not taken for starved and its length is right.
std::vector<TimeRange> cut_at_stalls(std::span<const ActivitySample> activity_samples, TrueEnds ends,
                                     const Thresholds& limits) {
  const auto length = static_cast<Millis>(limits.window_seconds * kSecond);
  std::vector<TimeRange> windows;
  std::size_t uncut = 0;
  const auto cut_up_to = [&](std::size_t end) {
    for (const TimeRange window : cut_windows(activity_samples.subspan(uncut, end - uncut), length))
      windows.push_back(window);
    uncut = end;
  };
  for (std::size_t first = 0, end = 0; first < activity_samples.size(); first = end + 1) {
    for (end = first; end < activity_samples.size() && !activity_samples[end].active;) ++end;
    if (end - first < kFewestSamples) continue;
    // One at an edge may go on beyond it.
    const bool is_open = (first == 0 && !ends.start) || (end == activity_samples.size() && !ends.end);
    const Millis stop = activity_samples[end - 1].covered.end - activity_samples[first].covered.start;
    const auto before = activity_samples.first(first), after = activity_samples.subspan(end);
    const bool is_between_bursts = to_seconds(stop) >= limits.pause_seconds &&
                                   starts_burst(before.rbegin(), before.rend(), limits) &&
                                   starts_burst(after.begin(), after.end(), limits);
    if (!is_open && !is_between_bursts && stop < length) continue;
    cut_up_to(first);
    cut_up_to(end);
  }
  cut_up_to(activity_samples.size());
  return windows;
}

// The samples in which a burst starts and stops are partly of the pause, and are no sign of starvation.
TimeRange without_ramps(std::span<const ActivitySample> samples, TimeRange window, const Thresholds& limits) {
  const auto starts_at = [&](Millis time) {
    return std::ranges::partition_point(samples, [&](const auto& one) { return one.covered.start < time; });
  };
  const auto first = starts_at(window.start), end = starts_at(window.end);
  if (static_cast<std::size_t>(end - first) < kFewestSamples) return window;
  const auto is_ramp = [&](const ActivitySample& outer, const ActivitySample& edge,
                           const ActivitySample& inner) {
    return !outer.active && edge.active && edge.level < limits.saturated_utilization &&
           is_full_work(inner, limits);
  };
  if (first != samples.begin() && is_ramp(first[-1], first[0], first[1])) window.start = first->covered.end;
  if (end != samples.end() && is_ramp(end[0], end[-1], end[-2])) window.end = end[-1].covered.start;
  return window;
}

struct JudgedWindow {
  StateSpan span;
  std::optional<double> power_if_suspect;
};

// A hang is its signs, held long enough at a flat power.
void mark_hangs(std::vector<JudgedWindow>& windows, const Thresholds& limits) {
  constexpr double kFlatWithin = 0.15;
  for (std::size_t first = 0, end = 0; first < windows.size(); first = end) {
    end = first + 1;
    const auto power = windows[first].power_if_suspect;
    if (!power) continue;
    const auto continues = [&](std::size_t next) {
      return windows[next].power_if_suspect &&
             std::abs(*windows[next].power_if_suspect - *power) <= kFlatWithin * *power &&
             windows[next].span.range.start - windows[next - 1].span.range.end <=
                 windows[next].span.range.length();
    };
    while (end < windows.size() && continues(end)) ++end;
    if (to_seconds(windows[end - 1].span.range.end - windows[first].span.range.start) < limits.hung_seconds)
      continue;
    for (std::size_t i = first; i < end; ++i) windows[i].span.state = GpuState::kHung;
  }
}

}  // namespace

GpuTimeline build_timeline(const Subject& gpu, TimeRange range, bool has_peers, const Thresholds& limits,
                           TrueEnds ends, const PowerBudget& budget) {
  const Signs signs(gpu, budget, limits);
  const std::vector<ActivitySample> activity_samples = activity_samples_of(signs, range);
  GpuTimeline timeline;
  if (activity_samples.empty()) return timeline;
  const auto active =
      std::count_if(activity_samples.begin(), activity_samples.end(),
                    [](const ActivitySample& activity_sample) { return activity_sample.active; });
  timeline.active_share = static_cast<double>(active) / static_cast<double>(activity_samples.size());

  // Readings that stop long before the job does say nothing of its end.
  ends.end &= to_seconds(range.end - activity_samples.back().covered.end) <= limits.trim_seconds;
  const std::span<const ActivitySample> working = working_span(activity_samples, ends, limits);
  if (&working.front() != &activity_samples.front())
    timeline.start_up = {activity_samples.front().covered.start, (&working.front() - 1)->covered.end};
  if (&working.back() != &activity_samples.back())
    timeline.wind_down = {(&working.back() + 1)->covered.start, activity_samples.back().covered.end};

  const auto power = statistics_of(gpu.points(Key("gpu_power").name()), {});
  ActivityReader activity(gpu);
  std::vector<JudgedWindow> windows;
  for (const TimeRange stretch : cut_at_stalls(working, ends, limits)) {
    const TimeRange steady = without_ramps(activity_samples, stretch, limits);
    Window window{activity.over({&steady, 1}), signs.kernel_in(stretch), signs.transfer_in(stretch)};
    window.activity.budget = budget;
    const bool suspect =
        shows_signs_of_hang(window.activity, power ? std::optional(power->max) : std::nullopt, limits);
    windows.push_back(
        {{stretch, classify(window, has_peers, limits)}, suspect ? window.activity.power : std::nullopt});
  }
  mark_hangs(windows, limits);
  for (const JudgedWindow& window : windows) {
    auto& spans = timeline.spans;
    if (!spans.empty() && spans.back().state == window.span.state &&
        spans.back().range.end == window.span.range.start) {
      spans.back().range.end = window.span.range.end;
    } else {
      spans.push_back(window.span);
    }
  }
  return timeline;
}

std::map<GpuState, Millis> GpuTimeline::time_by_state() const {
  std::map<GpuState, Millis> times;
  for (const StateSpan& span : spans) times[span.state] += span.range.length();
  return times;
}

std::vector<TimeRange> GpuTimeline::ranges_in(GpuState state) const {
  std::vector<TimeRange> ranges;
  for (const StateSpan& span : spans) {
    if (span.state == state) ranges.push_back(span.range);
  }
  return ranges;
}

TimeSpent GpuTimeline::time_spent() const {
  return {time_by_state(), start_up ? start_up->length() : 0, wind_down ? wind_down->length() : 0};
}

void TimeSpent::add(const TimeSpent& more) {
  for (const auto& [state, time] : more.by_state) by_state[state] += time;
  start_up += more.start_up;
  wind_down += more.wind_down;
}

Millis TimeSpent::total() const { return total_time(by_state) + start_up + wind_down; }

double GpuTimeline::share_of(std::initializer_list<GpuState> states) const {
  std::map<GpuState, Millis> times = time_by_state();
  Millis part = 0;
  for (const GpuState state : states) part += times[state];
  return part == 0 ? 0 : static_cast<double>(part) / static_cast<double>(total_time(times));
}

Millis total_time(const std::map<GpuState, Millis>& time_by_state) {
  Millis total = 0;
  for (const auto& [state, time] : time_by_state) total += time;
  return total;
}

GpuState leading_state(const std::map<GpuState, Millis>& time_by_state) {
  GpuState leader = GpuState::kUnknown;
  Millis most = 0;
  for (const auto& [state, time] : time_by_state) {
    const Millis weight = state == GpuState::kUnknown ? time / 4 : time;
    if (weight > most) std::tie(leader, most) = std::pair(state, weight);
  }
  return leader;
}

}  // namespace fw
