#pragma once

#include <algorithm>
#include <optional>

#include "core/metrics/catalogue.h"
#include "core/metrics/series.h"

namespace fw {

// A GPU has done nothing while all of these that it gives were exactly 0.
inline constexpr Key kActivityKeys[] = {"gpu_utilization", "gpu_engine_active", "gpu_sm_active"};

// When a GPU last worked, by its samples in time order. It is stricter than a chart's gap, and than the
// verdict's "idle", since a job may be cancelled on this word.
struct IdleClock {
  std::optional<Millis> last_read, last_work;
  std::optional<Millis> zero_since;  // Without a gap, up to `last_read`.
  Millis interval = 0;

  void take(const Point& point) {
    constexpr Millis kGapInIntervals = 3;
    if (point.value != 0) {
      last_work = point.time;
      zero_since.reset();
    } else if (point.time > last_work &&
               (!zero_since || point.time - *last_read > kGapInIntervals * point.interval)) {
      zero_since = point.time;
    }
    last_read = std::max(last_read.value_or(point.time), point.time);
    interval = point.interval;
  }

  static void fields(auto& self, auto& field) {
    field("last_read_ms", self.last_read);
    field("last_work_ms", self.last_work);
    field("zero_since_ms", self.zero_since);
    field("interval_ms", self.interval);
  }
};

}  // namespace fw
