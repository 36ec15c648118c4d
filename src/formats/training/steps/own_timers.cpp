#include "formats/training/steps/own_timers.h"

#include <algorithm>

namespace fw {

// Units are a thousand times apart, so only one makes a step a fair part of its time. A figure that keeps
// growing would come to fit one too, so only the first lines are asked.
void OwnTimers::find_unit(double own, double by_clock) {
  constexpr int kFirstLines = 4;
  constexpr double kJitter = 3, kFairPart = 0.02;
  if (unit_ || tries_ >= kFirstLines) return;
  ++tries_;
  for (const double unit : {1.0, 1e-3, 1e-6, 1e-9}) {
    if (own * unit > kJitter * by_clock) continue;
    if (unit == 1 || own * unit >= kFairPart * by_clock) unit_ = unit;
    return;
  }
}

// A loader with several workers stalls one step in several, so the share is of sums. The first step waits for
// the workers to start.
std::optional<double> OwnTimers::recent_share(double data, double whole) {
  constexpr double kKept = 0.97;
  if (lines_ == 1) return std::nullopt;
  recent_data_ = kKept * recent_data_ + data;
  recent_whole_ = kKept * recent_whole_ + whole;
  return recent_whole_ > 0 ? std::optional(std::min(1.0, recent_data_ / recent_whole_)) : std::nullopt;
}

OwnTimers::Times OwnTimers::take(const StepRecord& record, double steps, std::optional<double> by_clock) {
  const auto own =
      record.own && (record.own->kind != Timed::kSince || steps == 1) ? record.own : std::nullopt;
  const auto data = record.wait_seconds || record.wait_share ? std::nullopt : record.data;
  if (!own && !data) return {};
  lines_ = std::min(lines_ + 1, 2);
  if (own && !own->unit && by_clock > 0.0) find_unit(own->value, *by_clock);
  const auto own_unit = !own ? std::optional(1.0) : own->unit ? own->unit : unit_;
  if (!data) {
    const bool shows_gap = own_unit && (record.time || record.elapsed) && !record.wait_seconds;
    return {.own_seconds = shows_gap ? std::optional(own->value * *own_unit) : std::nullopt};
  }
  const auto data_unit = data->unit ? data->unit : own_unit;
  const bool is_clocked = by_clock && !record.seconds;
  if (data_unit && (is_clocked || !own)) return {.wait_seconds = data->value * *data_unit};

  // The two times are in one unit, or in known ones, and their ratio needs no clock.
  const double wait = data->value * data_unit.value_or(1),
               step = own->value * own_unit.value_or(data_unit.value_or(1));
  data_is_apart_ |= own->kind == Timed::kWork || wait > step;
  const double apart = data_is_apart_ ? wait : 0;
  if (record.seconds) return {.wait_seconds = wait, .apart = apart};
  return {.wait_share = recent_share(wait, step + apart)};
}

}  // namespace fw
