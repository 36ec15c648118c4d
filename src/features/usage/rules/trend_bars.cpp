#include "features/usage/rules/trend_bars.h"

#include <algorithm>

namespace fw {
namespace {

constexpr Millis kSevenDays = 7 * kDay;

Millis ahead_of_utc(Millis time) { return local_parts(time).tm_gmtoff * kSecond; }

// When the local clock next shows a whole multiple of `length`. Weeks begin on Mondays.
Millis next_local(Millis time, Millis length) {
  constexpr Millis kFromAMonday = 3 * kDay;  // The epoch was a Thursday.
  const Millis offset = ahead_of_utc(time),
               unshifted = time + length - (time + offset + kFromAMonday) % length,
               later_offset = ahead_of_utc(unshifted), shifted = unshifted + offset - later_offset;
  // Where summer time skips midnight, the day begins at the change.
  return length >= kDay && ahead_of_utc(shifted) == later_offset ? shifted : unshifted;
}

Millis end_of_bar(Millis start, Millis period) {
  if (period <= 100 * kDay) return next_local(start, period <= 2 * kDay ? kHour : kDay);
  const Millis more_weeks = period / (100 * kSevenDays), first_end = next_local(start, kSevenDays);
  return more_weeks == 0 ? first_end : next_local(first_end + more_weeks * kSevenDays - kDay, kSevenDays);
}

}  // namespace

Millis next_midnight(Millis time) { return next_local(time, kDay); }

std::vector<TimeRange> trend_bars(TimeRange period, Millis step) {
  std::vector<TimeRange> bars;
  for (Millis from = period.start; from < period.end; from = bars.back().end)
    bars.push_back({from, std::min(period.end, step > 0 ? from + step : end_of_bar(from, period.length()))});
  return bars;
}

}  // namespace fw
