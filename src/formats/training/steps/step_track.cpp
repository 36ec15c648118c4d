#include "formats/training/steps/step_track.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/metrics/catalogue.h"
#include "core/metrics/open_metrics.h"

namespace fw {
namespace {

void add_to(std::optional<double>& total, std::optional<double> more) {
  if (more >= 0.0) total = total.value_or(0) + *more;
}

constexpr const Metric* metric(Key key) { return &key.metric(); }

std::optional<double> for_each_of(double steps, std::optional<double> seconds) {
  return seconds ? std::optional(*seconds / steps) : std::nullopt;
}

}  // namespace

void StepTrack::add_mean(const Metric* which, std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return;
  auto known =
      std::find_if(sums_.begin(), sums_.end(), [&](const auto& sum) { return sum.first.metric == which; });
  if (known == sums_.end()) known = sums_.insert(known, {{which, 0}, 0});
  known->first.value += *value;
  known->second += 1;
}

void StepTrack::close(double seconds) {
  const Amounts amounts = std::exchange(untimed_, {});
  if (seconds <= 0 || amounts.steps <= 0) return;
  timed_.steps += amounts.steps;
  timed_.seconds += seconds;
  add_to(timed_.tokens, amounts.tokens);
  add_to(timed_.samples, amounts.samples);
  add_to(timed_.wait_seconds, amounts.wait_seconds);
  add_to(timed_.data_bytes, amounts.data_bytes);
}

void StepTrack::take_new_step(const StepRecord& record) {
  // A step that falls is a restart, or another epoch. How far it had come by then is unknown.
  const bool goes_on = !std::exchange(follows_gap_, false) && step_ && *record.step > *step_;
  const double steps = goes_on ? *record.step - *step_ : 1;
  step_ = record.step;
  logged_ += record.is_bar && record.step == 0.0 ? 0 : 1;  // A bar at 0 only starts the clock.
  if (!goes_on) {
    untimed_ = {};
    last_arrival_.reset();
    coarse_clock_.reset();
  }
  untimed_.steps += steps;

  const std::optional<Millis> time = record.time ? record.time : record.elapsed;
  const auto by_clock = goes_on && time && last_time_ && *time > *last_time_
                            ? std::optional(to_seconds(*time - *last_time_))
                            : std::nullopt;
  const bool is_coarse = time && record.has_whole_seconds;
  // A bar's first line may be timed by its rate, and still starts the clock.
  if (is_coarse && !goes_on && record.seconds > 0.0) coarse_clock_.seconds_per_step(*record.step, *time, {});
  const auto each = record.seconds > 0.0 ? record.seconds
                    : is_coarse ? coarse_clock_.seconds_per_step(*record.step, *time, record.claimed_seconds)
                                : std::nullopt;
  auto seconds = each ? *each * untimed_.steps : is_coarse ? std::nullopt : by_clock;
  if (time && (by_clock || !goes_on || !last_time_)) last_time_ = time;
  if (time && !seconds && (!goes_on || !clock_)) untimed_ = {};
  take_figures(record);
  if (record.own || record.data) {
    const double apart = take_timers(record, steps, is_coarse ? each : for_each_of(steps, by_clock));
    if (seconds) *seconds += apart * steps;
  }
  if (seconds) close(*seconds);
  if (time && !seconds && untimed_.steps == 0) untimed_ = {};
  advance_clock(record, record.elapsed && goes_on ? by_clock : seconds);
}

void StepTrack::advance_clock(const StepRecord& record, std::optional<double> seconds) {
  constexpr double kBeyondAnyStep = 1e9;
  is_dated_ |= record.time && !clock_;
  if (is_dated_ && record.time) {
    clock_ = std::max(*record.time, clock_.value_or(0));
  } else if (seconds || record.time || record.elapsed) {
    clock_ = clock_.value_or(0) + std::llround(std::min(seconds.value_or(0), kBeyondAnyStep) * kSecond);
  }
}

double StepTrack::take_timers(const StepRecord& record, double steps, std::optional<double> by_clock) {
  const OwnTimers::Times times = timers_.take(record, steps, by_clock);
  // A step that only starts the clock has no time to set its wait against.
  if (times.wait_seconds && untimed_.steps > 0) add_to(untimed_.wait_seconds, *times.wait_seconds * steps);
  add_mean(metric("train_data_wait"), times.wait_share);
  if (const Metric* own = times.own_seconds ? open_metric("step_own_seconds", Kind::kGauge) : nullptr)
    add_mean(own, times.own_seconds);
  return times.apart;
}

void StepTrack::take_figures(const StepRecord& record) {
  add_to(untimed_.tokens, record.tokens);
  add_to(untimed_.samples, record.samples);
  add_to(untimed_.wait_seconds, record.wait_seconds);
  add_to(untimed_.data_bytes, record.data_bytes);
  if (record.batch) batch_ = record.batch;
  if (record.batch_tokens) batch_tokens_ = record.batch_tokens;
  if (std::isfinite(record.loss.value_or(NAN)) && std::exchange(logged_at_loss_, logged_) != logged_)
    std::erase_if(sums_, [](const auto& sum) { return sum.first.metric == metric("train_loss"); });
  add_mean(metric("train_loss"), record.loss);
  add_mean(metric("train_tokens"), record.tokens_rate);
  add_mean(metric("train_tokens_per_gpu"), record.tokens_rate_per_gpu);
  add_mean(metric("train_samples"), record.samples_rate);
  add_mean(metric("train_flops_reported"), record.flops_per_gpu);
  add_mean(metric("train_mfu_reported"), record.mfu);
  add_mean(metric("train_data_wait"), record.wait_share);
  for (const auto& [which, value] : record.numbers) add_mean(which, value);
}

void StepTrack::take(const StepRecord& record) {
  has_new_lines_ = true;
  if (is_new_step(record)) {
    ++records_held_;
    take_new_step(record);
    return;
  }
  records_held_ = std::max<std::int64_t>(records_held_, 1);
  take_figures(record);
  // TensorBoard gives each figure of a step in a record of its own.
  if (record.seconds > 0.0 && !record.is_bar) add_mean(metric("train_step_time"), record.seconds);
}

void StepTrack::mark_arrival(Millis time) {
  if (!std::exchange(has_new_lines_, false) || last_time_ || (untimed_.steps == 0 && last_arrival_)) return;
  if (last_arrival_ >= time) return;
  close(to_seconds(time - std::exchange(last_arrival_, time).value_or(time)));
}

std::vector<Reading> StepTrack::drain() {
  std::vector<Reading> readings;
  if (std::exchange(records_held_, 0) == 0) return readings;
  for (const auto& [sum, count] : std::exchange(sums_, {}))
    readings.push_back({sum.metric, sum.value / count});
  const Amounts timed = std::exchange(timed_, {});
  const auto add_unless_printed = [&](const Metric* which, std::optional<double> value) {
    if (value && std::none_of(readings.begin(), readings.end(),
                              [&](const Reading& printed) { return printed.metric == which; }))
      readings.push_back({which, *value});
  };
  add_unless_printed(metric("train_step"), step_);
  if (step_) add_unless_printed(metric("train_steps_logged"), logged_);
  if (timed.seconds <= 0) return readings;
  const auto per_second = [&](std::optional<double> amount, std::optional<double> per_step = {}) {
    return amount     ? std::optional(*amount / timed.seconds)
           : per_step ? std::optional(*per_step * timed.steps / timed.seconds)
                      : std::nullopt;
  };
  add_unless_printed(metric("train_step_time"), timed.seconds / timed.steps);
  add_unless_printed(metric("train_tokens"), per_second(timed.tokens, batch_tokens_));
  add_unless_printed(metric("train_samples"), per_second(timed.samples, batch_));
  add_unless_printed(metric("train_data_throughput"), per_second(timed.data_bytes));
  // Two clocks are behind the share, so it can pass 1 by a little.
  if (const auto wait = per_second(timed.wait_seconds))
    add_unless_printed(metric("train_data_wait"), *wait < 2 ? std::min(*wait, 1.0) : *wait);
  return readings;
}

}  // namespace fw
