#pragma once

#include <optional>

#include "formats/training/steps/step_record.h"

namespace fw {

// Makes sense of the times that a loop measured itself, whose units and extent its log seldom states.
class OwnTimers {
 public:
  // Each is of one step.
  struct Times {
    std::optional<double> wait_seconds, wait_share;
    std::optional<double> own_seconds;  // Where no wait is told, to be set against the clock.
    double apart = 0;                   // Seconds of waiting that the record's `seconds` leave out.
  };

  // `steps` have passed since the record before, and took `by_clock` seconds each.
  Times take(const StepRecord& record, double steps, std::optional<double> by_clock);

 private:
  void find_unit(double own, double by_clock);
  std::optional<double> recent_share(double data, double whole);

  std::optional<double> unit_;  // Of the times that name none.
  int tries_ = 0, lines_ = 0;
  bool data_is_apart_ = false;
  double recent_data_ = 0, recent_whole_ = 0;
};

}  // namespace fw
