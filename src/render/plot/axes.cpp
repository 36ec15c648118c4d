#include "render/plot/axes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <utility>

#include "core/base/text.h"

namespace fw {
namespace {

constexpr double kValueSteps = 5;
constexpr Millis kTimeSteps = 8;

double round_step(double span, Unit unit) {
  const double least = span / kValueSteps;
  if (unit == Unit::kBytes) return std::exp2(std::ceil(std::log2(std::max(1.0, least))));
  const double base = unit == Unit::kJoules && span >= 360 ? 3600 : 1;  // Shown in watt-hours.
  const double power = base * std::pow(10, std::floor(std::log10(least / base)));
  for (const double factor : {1, 2, 5}) {
    if (power * factor >= least * (1 - 1e-9)) return power * factor;
  }
  return power * 10;
}

std::string label_of(double value, Unit unit) {
  if (value == 0 && unit != Unit::kRatio) return "0";
  if (unit == Unit::kSeconds) return short_seconds(value);
  return unit == Unit::kNumber || unit == Unit::kReasons || unit == Unit::kStatus ? fmt::format("{:g}", value)
                                                                                  : format_value(value, unit);
}

// Unlike format_duration, it leaves nothing out: "1h 56m 20s".
std::string elapsed_mark(Millis time) {
  std::vector<std::string> parts;
  for (const auto& [unit, name] : {std::pair(kDay, 'd'), {kHour, 'h'}, {kMinute, 'm'}, {kSecond, 's'}}) {
    if (time >= unit) parts.push_back(fmt::format("{}{}", time / unit, name));
    time %= unit;
  }
  return parts.empty() ? "0" : join(parts, " ");
}

}  // namespace

ValueAxis value_axis(double least, double most, Unit unit, std::optional<double> capacity) {
  if (unit == Unit::kRatio) capacity = 1;
  const bool is_capped = capacity >= most && capacity > 0.0;
  ValueAxis axis{std::min(0.0, least), is_capped ? *capacity : std::max(0.0, most)};
  if (axis.high - axis.low < 1e-12) axis.high = axis.low + 1;
  const double step = std::max(round_step(axis.high - axis.low, unit), unit == Unit::kCount ? 1.0 : 0.0);
  axis.low = std::floor(axis.low / step) * step;
  if (!is_capped) axis.high = std::ceil(axis.high / step) * step;
  for (auto i = std::llround(axis.low / step); static_cast<double>(i) * step < axis.high - step / 2; ++i)
    axis.marks.push_back({static_cast<double>(i) * step, label_of(static_cast<double>(i) * step, unit)});
  axis.marks.push_back({axis.high, label_of(axis.high, unit)});
  return axis;
}

std::vector<Mark> time_marks(TimeRange range, bool is_dated) {
  Millis step = (range.length() / kTimeSteps / kDay + 1) * kDay;
  for (const Millis round : {12 * kHour, 6 * kHour, 3 * kHour, 2 * kHour, kHour, 30 * kMinute, 15 * kMinute,
                             10 * kMinute, 5 * kMinute, 2 * kMinute, kMinute, 30 * kSecond, 15 * kSecond,
                             10 * kSecond, 5 * kSecond, 2 * kSecond, kSecond}) {
    if (range.length() <= round * kTimeSteps) step = round;
  }
  const Millis offset = is_dated ? local_parts(range.start).tm_gmtoff * kSecond : 0;
  std::vector<Mark> marks;
  for (Millis time = (range.start + offset + step - 1) / step * step - offset; time <= range.end;
       time += step) {
    const std::string clock = format_local_time(time);  // "2026-03-11 15:13:16".
    marks.push_back({static_cast<double>(time), !is_dated ? (time < 0 ? "" : elapsed_mark(time))
                                                : range.length() > kDay
                                                    ? clock.substr(5, step >= kDay ? 5 : 11)
                                                    : clock.substr(11, step >= kMinute ? 5 : 8)});
  }
  return marks;
}

std::string zone_name(Millis time) { return local_parts(time).tm_zone; }

}  // namespace fw
