#include "store/prometheus/idle_look_back.h"

#include <algorithm>
#include <ranges>

namespace fw {

bool may_be_idle_before(const IdleClock& activity, Millis time, Millis step) {
  return activity.zero_since && !activity.last_work &&
         *activity.zero_since - time <= std::max(step, kGapIntervals * activity.interval);
}

void extend_idleness_back(IdleClock& activity, PointSpan peaks, Millis step) {
  for (const Point& peak : std::views::reverse(peaks)) {
    if (!may_be_idle_before(activity, peak.time, step)) return;
    activity.zero_since = std::min(*activity.zero_since, peak.time);
    if (peak.value != 0) activity.last_work = peak.time;
  }
}

}  // namespace fw
