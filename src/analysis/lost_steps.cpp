#include "analysis/lost_steps.h"

#include <algorithm>
#include <cmath>

#include "analysis/statistics.h"

namespace fw {
namespace {

constexpr std::size_t kNearby = 8;

// The most that the count gains between two samples, around `index`.
double stride_at(PointSpan steps, std::size_t index) {
  double stride = 1;
  for (std::size_t i = std::max(index, kNearby + 1) - kNearby; i < std::min(steps.size(), index + kNearby);
       ++i)
    stride = std::max(stride, steps[i].value - steps[i - 1].value);
  return stride;
}

std::optional<double> median_of(PointSpan points) {
  std::vector<double> values;
  for (const Point& point : points) values.push_back(point.value);
  return median(std::move(values));
}

// A program that resumes may count from 0 again, but only one that starts afresh gets its first loss back.
bool loss_went_back(PointSpan losses, Millis began, Millis restarted) {
  constexpr std::size_t kFew = 3;
  const std::size_t first = first_at(losses, began), fall = first_at(losses, restarted);
  if (fall < first + 2 * kFew || fall + kFew > losses.size()) return false;
  const double early = *median_of(losses.subspan(first, kFew)),
               late = *median_of(losses.subspan(fall - kFew, kFew)),
               again = *median_of(losses.subspan(fall, kFew));
  constexpr double kClearFall = 0.2;
  return early - late > kClearFall * std::abs(early) && std::abs(again - early) < (early - late) / 4;
}

class RedoneSteps {
 public:
  RedoneSteps(const StepHistory& history, const std::vector<Event>& events)
      : steps_(history.steps), losses_(history.losses), events_(events), highest_from_(steps_.size() + 1) {
    for (std::size_t i = steps_.size(); i > 0; --i)
      highest_from_[i - 1] = std::max(highest_from_[i], steps_[i - 1].value);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (i > 0 && steps_[i].value < steps_[i - 1].value) take_fall(i);
      standing_.push_back(i);
    }
  }

  std::vector<LostSteps> found;
  // Indexes of the samples that no later fall has undone.
  const std::vector<std::size_t>& standing() const { return standing_; }

 private:
  bool was_restarted(std::size_t fall) const {
    return std::any_of(events_.begin(), events_.end(), [&](const Event& event) {
      return event.kind == event_kind::kRestart && event.time >= steps_[fall - 1].time &&
             event.time <= steps_[fall].time;
    });
  }

  // A count that begins again is usually another epoch or stage, and never passes its old peak in the first
  // case.
  bool is_rollback(std::size_t fall) const {
    const double stride = stride_at(steps_, fall);
    if (steps_[fall].value <= 2 * stride)
      return was_restarted(fall) && loss_went_back(losses_, steps_[standing_[0]].time, steps_[fall].time);
    return was_restarted(fall) || highest_from_[fall] > steps_[fall - 1].value + stride;
  }

  void take_fall(std::size_t fall) {
    if (!is_rollback(fall)) return standing_.clear();
    // Each sample stands for the time since the one before it, if that was undone too.
    while (!standing_.empty() && steps_[standing_.back()].value >= steps_[fall].value) {
      const std::size_t last = standing_.back();
      standing_.pop_back();
      if (standing_.empty() || standing_.back() + 1 != last || steps_[last - 1].value < steps_[fall].value)
        continue;
      const TimeRange time{steps_[last - 1].time, steps_[last].time};
      if (!found.empty() && found.back().time.start == time.end) {
        found.back().time.start = time.start;
      } else {
        found.push_back({.time = time, .resumed = steps_[fall].time});
      }
    }
  }

  PointSpan steps_, losses_;
  const std::vector<Event>& events_;
  std::vector<double> highest_from_;
  std::vector<std::size_t> standing_;
};

}  // namespace

std::vector<LostSteps> find_lost_steps(const StepHistory& history, const std::vector<Event>& events,
                                       std::optional<double> nan_step) {
  RedoneSteps redone(history, events);
  std::vector<LostSteps> lost = std::move(redone.found);
  const Points& steps = history.steps;
  for (const std::size_t i : redone.standing()) {
    if (!nan_step || i == 0 || steps[i - 1].value < *nan_step || steps[i].value < steps[i - 1].value)
      continue;
    if (!lost.empty() && lost.back().diverged && lost.back().time.end == steps[i - 1].time) {
      lost.back().time.end = steps[i].time;
    } else {
      lost.push_back({.time = {steps[i - 1].time, steps[i].time}, .diverged = true});
    }
  }
  std::sort(lost.begin(), lost.end(),
            [](const LostSteps& a, const LostSteps& b) { return a.time.start < b.time.start; });
  return lost;
}

}  // namespace fw
