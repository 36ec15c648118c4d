#include "store/prometheus/idle_look_back.h"

#include <algorithm>
#include <functional>

namespace fw {

bool may_be_idle_before(const IdleClock& activity, Millis time) {
  return activity.zero_since && !activity.last_work &&
         *activity.zero_since - time <= std::max(kMinute, kGapIntervals * activity.interval);
}

void extend_idleness_back(IdleClock& activity, Points peaks, Millis step) {
  std::ranges::stable_sort(peaks, std::greater(), &Point::time);
  for (const Point& peak : peaks) {
    if (!may_be_idle_before(activity, peak.time + step)) return;
    activity.zero_since = std::min(activity.zero_since.value_or(peak.time), peak.time);
    if (peak.value != 0) activity.last_work = peak.time;
  }
}

}  // namespace fw
