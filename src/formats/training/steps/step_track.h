#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/metrics/tick.h"
#include "formats/training/steps/coarse_clock.h"
#include "formats/training/steps/own_timers.h"
#include "formats/training/steps/step_record.h"

namespace fw {

// Turns the records of one rank, or of one log, into readings.
class StepTrack {
 public:
  // Whether it begins another step, and does not only say more of the last.
  bool is_new_step(const StepRecord& record) const { return record.step && record.step != step_; }
  void take(const StepRecord& record);
  // For a live log: lines without a time of their own had all been written at `time`.
  void mark_arrival(Millis time);
  // Lines were passed over here, so nothing is timed across it.
  void mark_gap() {
    untimed_ = {};
    follows_gap_ = true;
  }

  std::int64_t records_held() const { return records_held_; }
  // The means since the last call. The loss is the last step's, since it goes with that step's number.
  std::vector<Reading> drain();

  // The time of the last step: by its line, or else counted from 0. Empty while nothing has told of time.
  std::optional<Millis> clock() const { return clock_; }
  bool is_dated() const { return is_dated_; }

 private:
  struct Amounts {
    double steps = 0, seconds = 0;
    std::optional<double> tokens, samples, wait_seconds, data_bytes;
  };

  void take_new_step(const StepRecord& record);
  void take_figures(const StepRecord& record);
  void advance_clock(const StepRecord& record, std::optional<double> seconds);
  // Gives the seconds of a step that the record's own leave out.
  double take_timers(const StepRecord& record, double steps, std::optional<double> by_clock);
  void close(double seconds);
  void add_mean(const Metric* which, std::optional<double> value);

  std::optional<double> step_, batch_, batch_tokens_;
  double logged_ = 0, logged_at_loss_ = 0;
  std::optional<Millis> clock_, last_time_, last_arrival_;
  bool is_dated_ = false, has_new_lines_ = false, follows_gap_ = false;
  CoarseClock coarse_clock_;
  OwnTimers timers_;
  Amounts untimed_, timed_;
  std::vector<std::pair<Reading, double>> sums_;  // With their counts.
  std::int64_t records_held_ = 0;
};

}  // namespace fw
