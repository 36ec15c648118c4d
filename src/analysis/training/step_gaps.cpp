#include "analysis/training/step_gaps.h"

#include <algorithm>
#include <deque>
#include <vector>

namespace fw {
namespace {

// From one line of the log to the next.
struct LineInterval {
  double steps = 0, seconds = 0, own_seconds = 0;

  double gap() const { return seconds - own_seconds; }
};

std::vector<LineInterval> line_intervals(PointSpan own, PointSpan counts) {
  std::vector<LineInterval> intervals;
  const Point* before = nullptr;
  for (const Point& point : own) {
    const std::size_t index = first_at(counts, point.time);
    if (index == counts.size() || counts[index].time != point.time) continue;
    const Point& count = counts[index];
    if (before && count.value > before->value) {
      const double steps = count.value - before->value;
      intervals.push_back({steps, to_seconds(count.time - before->time), steps * point.value});
    }
    before = &count;
  }
  return intervals;
}

// The widest gap of the last few steps, and of the last line at least.
class RecentGaps {
 public:
  double widest() const { return gaps_.empty() ? 0 : std::max(0.0, gaps_.front().seconds); }

  void add(const LineInterval& interval) {
    constexpr double kLoadersRound = 40;
    step_ += interval.steps;
    while (!gaps_.empty() && gaps_.back().seconds <= interval.gap()) gaps_.pop_back();
    gaps_.push_back({step_, interval.gap()});
    while (step_ - gaps_.front().step >= kLoadersRound) gaps_.pop_front();
  }

 private:
  struct Gap {
    double step, seconds;
  };

  std::deque<Gap> gaps_;  // Each narrower than the one before.
  double step_ = 0;
};

}  // namespace

std::optional<StepGaps> gaps_between_steps(const Subject& steps, TimeRange range) {
  constexpr std::size_t kHabit = 5;
  constexpr double kJitter = 2, kBeyondLogging = 0.05;
  const auto intervals =
      line_intervals(within(steps.points("step_own_seconds"), range), steps.points("train_step"));
  if (intervals.size() < kHabit) return std::nullopt;
  RecentGaps recent;
  recent.add(intervals.front());
  LineInterval total;
  double waited = 0;
  for (const LineInterval& interval : std::span(intervals).subspan(1)) {
    // A gap like none of late is a pause, and no part of the pace.
    waited += std::min(interval.gap(), kJitter * recent.widest());
    recent.add(interval);
    total = {total.steps + interval.steps, total.seconds + interval.seconds,
             total.own_seconds + interval.own_seconds};
  }
  if (total.seconds <= 0 || waited < kBeyondLogging * total.seconds) return std::nullopt;
  return StepGaps{waited / total.seconds, total.own_seconds / total.steps};
}

}  // namespace fw
