#include "analysis/training/lost_steps.h"

#include <algorithm>
#include <cmath>

#include "analysis/series/statistics.h"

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

// Whether the loss went back, at `fall`, to what it was at `earlier`. Empty where it had not clearly moved.
std::optional<bool> loss_went_back(PointSpan losses, Millis earlier, Millis fall) {
  constexpr std::size_t kFew = 3;
  constexpr double kClearly = 0.05;
  const std::size_t first = first_at(losses, earlier), next = first_at(losses, fall);
  if (next < first + 2 * kFew || next + kFew > losses.size()) return std::nullopt;
  const double early = *median_of(losses.subspan(first, kFew)),
               late = *median_of(losses.subspan(next - kFew, kFew)),
               again = *median_of(losses.subspan(next, kFew));
  if (early - late <= kClearly * std::abs(early)) return std::nullopt;
  return std::abs(again - early) < (early - late) / 4;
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
    return std::ranges::any_of(events_, [&](const Event& event) {
      return event.kind == event_kind::kRestart && event.time >= steps_[fall - 1].time &&
             event.time <= steps_[fall].time;
    });
  }

  // A count that begins again is usually another epoch or stage. A program that resumes may count from 0
  // too, but only one that starts afresh gets its first loss back.
  bool is_rollback(std::size_t fall) const {
    const double stride = stride_at(steps_, fall), step = steps_[fall].value;
    const auto reached = std::partition_point(standing_.begin(), standing_.end(),
                                              [&](std::size_t i) { return steps_[i].value < step; });
    const auto went_back = reached == standing_.end()
                               ? std::nullopt
                               : loss_went_back(losses_, steps_[*reached].time, steps_[fall].time);
    if (step <= steps_[standing_[0]].value + 2 * stride) return was_restarted(fall) && went_back == true;
    return went_back != false &&
           (was_restarted(fall) || highest_from_[fall] > steps_[fall - 1].value + stride);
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

// The step's number says when, unless each epoch counts anew. A NaN is not stored, so the losses stop there.
std::optional<Millis> time_of_divergence(const StepHistory& history, const std::vector<std::size_t>& standing,
                                         double nan_step) {
  const auto& [steps, losses] = history;
  const auto first =
      std::ranges::find_if(standing, [&](std::size_t i) { return steps[i].value >= nan_step; });
  Millis since = first == standing.end() ? kForever : steps[*first].time;
  if (losses.size() > 1) since = std::min(since, 2 * losses.back().time - losses.end()[-2].time);
  return !steps.empty() && since < steps.back().time ? std::optional(since) : std::nullopt;
}

}  // namespace

std::vector<LostSteps> find_lost_steps(const StepHistory& history, const std::vector<Event>& events,
                                       std::optional<double> nan_step) {
  RedoneSteps redone(history, events);
  std::vector<LostSteps> lost = std::move(redone.found);
  if (const auto since =
          nan_step ? time_of_divergence(history, redone.standing(), *nan_step) : std::nullopt) {
    const TimeRange time{*since, history.steps.back().time};
    std::erase_if(lost, [&](const LostSteps& one) { return one.time.start >= time.start; });
    for (LostSteps& one : lost) one.time.end = std::min(one.time.end, time.start);
    lost.push_back({.time = time, .diverged = true});
  }
  std::ranges::sort(lost, [](const LostSteps& a, const LostSteps& b) { return a.time.start < b.time.start; });
  return lost;
}

}  // namespace fw
