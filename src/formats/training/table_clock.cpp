#include "formats/training/table_clock.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "core/base/text.h"

namespace fw {
namespace {

bool is_epoch_time(double seconds) {
  constexpr double kYear2001 = 1e9, kYear2065 = 3e9;
  return seconds >= kYear2001 && seconds < kYear2065;
}

}  // namespace

std::optional<TableClock> TableClock::find(const std::vector<std::string>& titles) {
  const bool has_step_length = std::ranges::any_of(titles, [](const std::string& title) {
    const auto duration = duration_named(title);
    return duration && duration->kind != Timed::kData;
  });
  for (const std::string_view name :
       {"timestamp", "_timestamp", "wall_time", "elapsed_time", "elapsed", "_runtime", "time"}) {
    for (std::size_t column = 0; column < titles.size(); ++column) {
      // Beside only a wait, "time" may as well be the step's length.
      if (!titles[column].starts_with(name) || (name == "time" && !has_step_length)) continue;
      std::string_view rest = std::string_view(titles[column]).substr(name.size());
      take_run(rest, [](char c) { return c == '_' || c == '(' || c == '['; });
      if (rest.ends_with(')') || rest.ends_with(']')) rest.remove_suffix(1);
      TableClock clock;
      clock.column_ = column;
      clock.unit_ = time_unit_named(rest);
      if (rest.empty() || clock.unit_) return clock;
    }
  }
  return std::nullopt;
}

void TableClock::find_unit(double first, double second) {
  const double rise = std::abs(second - first);
  // Nanoseconds since a start pass through the size of every epoch time, but far faster.
  for (const double unit : {1.0, 1e-3, 1e-6, 1e-9}) {
    if (is_epoch_time(first * unit) && rise * unit <= to_seconds(kDay)) unit_ = unit;
  }
  const bool is_seconds = rise < 100 || (rise < 900 && rise != std::floor(rise));
  if (!unit_) unit_ = is_seconds ? 1 : rise < 1e5 ? 1e-3 : rise < 1e7 ? 1e-6 : 1e-9;
}

void TableClock::stamp(double value, StepRecord& record) const {
  constexpr double kBeyondAnyTime = 1e11;
  const double seconds = value * unit_.value_or(1);
  if (!(seconds >= 0 && seconds < kBeyondAnyTime)) return;
  (is_epoch_time(seconds) ? record.time : record.elapsed) = std::llround(seconds * kSecond);
}

bool has_durations(const std::vector<std::string>& titles) {
  return std::ranges::any_of(titles,
                             [](const std::string& title) { return duration_named(title).has_value(); });
}

}  // namespace fw
