#include "analysis/gpu/working_span.h"

#include <algorithm>
#include <vector>

namespace fw {
namespace {

constexpr Millis kSettlesWithin = 10 * kSecond;
constexpr std::ptrdiff_t kFewestToSettle = 3;

// How many samples from one end come before the work settles: the first sample near the usual
// level that starts a stretch of about the usual amount of work.
template <class Iterator>
std::size_t lead_in(const Iterator& begin, const Iterator& end, double usual_level, double mean_level,
                    Millis longest) {
  const auto distance = [](const Iterator& from, const Iterator& to) {
    return std::abs(to->covered.end - from->covered.end);
  };
  for (Iterator at = begin; at != end; ++at) {
    if (distance(begin, at) >= longest) return at - begin;
    if (!at->active || at->level < usual_level / 2) continue;
    double total = 0;
    Iterator next = at;
    for (; next != end && (next - at < kFewestToSettle || distance(at, next) < kSettlesWithin); ++next)
      total += next->level;
    if (total >= mean_level / 2 * static_cast<double>(next - at)) return at - begin;
  }
  return 0;
}

// Of work that comes in bursts, and mostly pauses. 0 for any other.
Millis longest_usual_pause(std::span<const ActivitySample> samples) {
  constexpr int kHabit = 3;
  Millis longest = 0, pause = 0, paused = 0, total = 0;
  int pauses = 0;
  for (const ActivitySample& sample : samples) {
    pauses += !sample.active && pause == 0 ? 1 : 0;
    pause = sample.active ? 0 : pause + sample.covered.length();
    longest = std::max(longest, pause);
    paused += sample.active ? 0 : sample.covered.length();
    total += sample.covered.length();
  }
  return pauses >= kHabit && 2 * paused > total ? longest : 0;
}

}  // namespace

std::span<const ActivitySample> working_span(std::span<const ActivitySample> activity_samples, TrueEnds ends,
                                             const Thresholds& limits) {
  std::vector<double> active_levels;
  double total = 0;
  for (const ActivitySample& activity_sample : activity_samples) {
    if (activity_sample.active) active_levels.push_back(activity_sample.level);
    total += activity_sample.level;
  }
  if (active_levels.empty() || active_levels.size() * 10 < activity_samples.size()) return activity_samples;
  const auto middle = active_levels.begin() + std::ssize(active_levels) / 2;
  std::nth_element(active_levels.begin(), middle, active_levels.end());
  const double mean = total / static_cast<double>(activity_samples.size());
  const auto longest = static_cast<Millis>(limits.trim_seconds * kSecond);

  const auto rest = activity_samples.subspan(
      ends.start ? lead_in(activity_samples.begin(), activity_samples.end(), *middle, mean, longest) : 0);
  const auto inner =
      rest.first(rest.size() - (ends.end ? lead_in(rest.rbegin(), rest.rend(), *middle, mean, longest) : 0));

  // Where pauses are the job's habit, one at either end that is no longer than they are is just another.
  const Millis pause = longest_usual_pause(inner);
  const bool starts_up = inner.front().covered.start - activity_samples.front().covered.start > pause,
             winds_down = activity_samples.back().covered.end - inner.back().covered.end > pause;
  return {starts_up ? inner.data() : activity_samples.data(),
          winds_down ? inner.data() + inner.size() : activity_samples.data() + activity_samples.size()};
}

}  // namespace fw
