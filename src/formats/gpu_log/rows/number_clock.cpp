#include "formats/gpu_log/rows/number_clock.h"

#include <cmath>

#include "core/base/text.h"
#include "formats/gpu_log/columns/title_words.h"

namespace fw {
namespace {

constexpr double kYear2001 = 9.8e8, kYear2065 = 3e9;

// How a column's values move, from each GPU's row to its next.
struct ColumnTrend {
  std::size_t rises = 0, falls = 0, repeats = 0;
  double low = 0, middle = 0, high = 0;  // Without the rare torn value.
  double step = 0;
  bool has_fractions = false;
  bool is_regular = false;  // Nearly every step is exactly the usual one.
};

double quantile(std::vector<double>& values, std::size_t rank) {
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
  return values[rank];
}

std::optional<ColumnTrend> trend_of(const RowTable& table, const std::vector<double>& column) {
  ColumnTrend trend;
  std::vector<double> values, steps, last(table.identities.size(), NAN);
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (std::isnan(column[row])) continue;
    const double step = column[row] - std::exchange(last[table.rows[row].identity], column[row]);
    trend.rises += step > 0;
    trend.falls += step < 0;
    trend.repeats += step == 0;
    trend.has_fractions |= column[row] != std::floor(column[row]);
    if (std::abs(step) > 0) steps.push_back(std::abs(step));
    values.push_back(column[row]);
  }
  if (values.size() * 2 < table.rows.size()) return std::nullopt;
  trend.low = quantile(values, values.size() / 50);
  trend.middle = quantile(values, values.size() / 2);
  trend.high = quantile(values, values.size() - 1 - values.size() / 50);
  if (!steps.empty()) trend.step = quantile(steps, (steps.size() - 1) / 2);
  trend.is_regular = std::ranges::count(steps, trend.step) * 10 >= std::ssize(steps) * 9;
  return trend;
}

bool is_epoch(double seconds) { return seconds >= kYear2001 && seconds < kYear2065; }

// Nanoseconds since a start pass through the size of every epoch time, but in steps that no logger takes.
std::optional<double> epoch_unit(const ColumnTrend& trend, std::optional<double> stated) {
  if (stated && is_epoch(trend.middle * *stated)) return stated;
  for (const double unit : {1.0, 1e-3, 1e-6, 1e-9}) {
    const double longest_step = unit == 1e-6 ? 60 : to_seconds(kDay);
    const bool stated_fits = stated && *stated < 1 && trend.step * *stated >= 0.005;
    if (is_epoch(trend.middle * unit) && trend.step * unit <= longest_step && !stated_fits) return unit;
  }
  return std::nullopt;
}

// The unit in which the step is one that loggers take.
double fitting_unit(const ColumnTrend& trend) {
  const auto is_near = [&](double seconds) { return std::abs(trend.step - seconds) < seconds / 100; };
  constexpr double kRoundMinutes[] = {120, 180, 240, 300, 600, 900, 1800, 3600};
  // 150 and 1200 are round as seconds, and 750 and 1500 as milliseconds.
  const bool is_half_minutes = trend.is_regular && trend.step <= to_seconds(kDay) &&
                               std::fmod(trend.step, 30) == 0 && std::fmod(trend.step, 250) != 0;
  if (trend.step < 100 || is_half_minutes || (trend.has_fractions && trend.step < 900) ||
      std::ranges::any_of(kRoundMinutes, is_near))
    return 1;
  return trend.step < 1e5 ? 1e-3 : trend.step < 1e7 ? 1e-6 : 1e-9;
}

bool keeps_one_direction(const ColumnTrend& trend, const Column& column) {
  constexpr std::size_t kNoChance = 5;
  const std::size_t moves = trend.rises + trend.falls;
  if (moves == 0) return trend.repeats == 0 && !column.is_guessed;  // A single look.
  if (TitleWords::of(column.title).has_unknown && moves < kNoChance) return false;
  return trend.rises >= 4 * trend.falls || (trend.rises == 0 && (moves >= kNoChance || !column.is_guessed));
}

std::optional<NumberClock> clock_of(const RowTable& table, std::size_t index) {
  const Column& column = table.columns[index].column;
  const auto trend = trend_of(table, table.columns[index].values);
  if (!trend) return std::nullopt;
  if (const auto unit = epoch_unit(*trend, column.scale)) {
    // Such as the time at which the job began, in every row.
    const bool stands_still = column.is_guessed && trend->step == 0 && trend->repeats > 0;
    return stands_still
               ? std::nullopt
               : std::optional(NumberClock{.column = index, .seconds_per_unit = *unit, .is_epoch = true});
  }
  // Then it counts passes over the data, or is the time that one took.
  if (TitleWords::of(column.title).has(idea::kEpoch) || !keeps_one_direction(*trend, column))
    return std::nullopt;
  return NumberClock{.column = index, .seconds_per_unit = column.scale.value_or(fitting_unit(*trend))};
}

// A logger that is started again counts from 0 again. Returns whether one was.
bool join_restarts(RowTable& table, Millis step, Millis restart_below) {
  std::vector<Millis> last(table.identities.size(), kNoTime), offset(table.identities.size());
  bool any = false;
  for (Row& row : table.rows) {
    if (row.time == kNoTime) continue;
    const Millis before = std::exchange(last[row.identity], row.time);
    if (row.time <= restart_below && row.time < before - 2 * step) {
      offset[row.identity] += before + step - row.time;
      any = true;
    }
    row.time = std::min(row.time + offset[row.identity], kForever);
  }
  return any;
}

// 100459 as 10:04:59.
double seconds_of_day(double digits) {
  const double hours = std::floor(digits / 10000), minutes = std::fmod(std::floor(digits / 100), 100);
  const double seconds = std::fmod(digits, 100);
  return digits >= 0 && hours < 24 && minutes < 60 && seconds < 60 ? hours * 3600 + minutes * 60 + seconds
                                                                   : NAN;
}

std::ptrdiff_t count_usual_steps(const std::vector<double>& values) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] > values[i - 1]) steps.push_back(values[i] - values[i - 1]);
  }
  if (steps.empty()) return 0;
  const double usual = quantile(steps, (steps.size() - 1) / 2);
  return std::ranges::count_if(steps, [&](double step) { return std::abs(step - usual) <= 1 + usual / 10; });
}

// HHMMSS shows itself by skipping from 59 to 100, so its steps are more even when it is read as that.
// Returns whether the values were turned into seconds.
bool read_as_times_of_day(std::vector<double>& values) {
  constexpr std::ptrdiff_t kNoChance = 5;
  const auto is_missing = [](double value) { return std::isnan(value); };
  std::vector<double> seconds(values.size());
  std::ranges::transform(values, seconds.begin(), seconds_of_day);
  const auto unfit = std::ranges::count_if(seconds, is_missing) - std::ranges::count_if(values, is_missing);
  if (unfit * 50 > std::ssize(values)) return false;
  double previous = 0, passed = 0;
  for (double& second : seconds) {
    if (std::isnan(second)) continue;
    if (second < previous - to_seconds(kDay) / 2) passed += to_seconds(kDay);
    previous = second;
    second += passed;
  }
  if (count_usual_steps(seconds) <= std::max(kNoChance, count_usual_steps(values))) return false;
  values = std::move(seconds);
  return true;
}

void note_unit(const Column& column, double unit, std::vector<std::string>& notes) {
  const std::map<double, const char*> names = {
      {1, "seconds"}, {1e-3, "milliseconds"}, {1e-6, "microseconds"}, {1e-9, "nanoseconds"}};
  notes.push_back(
      fmt::format("{} has no unit, and by its steps was read as {}. Set it with --columns '{}=time[UNIT]'.",
                  quoted_excerpt(column.title), names.at(unit), printable(column.title)));
}

}  // namespace

std::optional<NumberClock> find_number_clock(const RowTable& table) {
  std::optional<NumberClock> best;
  const auto merit = [&](const NumberClock& clock) {
    const std::size_t rank = table.columns[clock.column].column.rank;
    return std::tuple(rank != 0, !clock.is_epoch, rank);
  };
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (table.columns[i].column.role != Role::kTime || table.columns[i].values.empty()) continue;
    const auto clock = clock_of(table, i);
    if (clock && (!best || merit(*clock) < merit(*best))) best = clock;
  }
  const auto written_form = table.identities[table.rows[table.rows.size() / 2].identity].time_form;
  if (!best || !written_form) return best;
  const bool lacks_date = written_form == Timestamp::Form::kTimeOfDay;
  const bool stands_still =
      table.rows.size() > table.identities.size() &&
      std::ranges::all_of(table.rows, [&](const Row& row) { return row.time == table.rows[0].time; });
  return (lacks_date && best->is_epoch) || stands_still ? best : std::nullopt;
}

Result<void> apply_number_clock(RowTable& table, const NumberClock& clock, std::vector<std::string>& notes) {
  ColumnValues& column = table.columns[clock.column];
  column.values.resize(table.rows.size(), NAN);
  const bool is_of_day = !clock.is_epoch && !column.column.scale && read_as_times_of_day(column.values);
  const double unit = is_of_day ? 1 : clock.seconds_per_unit;
  const ColumnTrend trend =
      clock.is_epoch ? ColumnTrend() : trend_of(table, column.values).value_or(ColumnTrend());
  // Spreadsheets count days since 1900, and their rounding has lost the seconds.
  if (!is_of_day && !column.column.scale && trend.low > 40000 && trend.high < 60000 &&
      (trend.high - trend.low) / static_cast<double>(table.rows.size()) < 0.002 && trend.has_fractions) {
    return fail("line {}: {} looks like a spreadsheet's day number. Save the column as dates with seconds",
                table.first_row_line, trend.low);
  }
  const double reach = trend.high > trend.low ? 1000 * (trend.high - trend.low) : INFINITY;
  const auto in_millis = [&](double value) {
    return std::llround(std::clamp(value * unit, -1e12, 1e12) * kSecond);
  };
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const double value = column.values[i];
    const bool fits = clock.is_epoch ? is_epoch(value * unit) : std::abs(value - trend.middle) <= reach;
    if (table.rows[i].time != kNoTime) table.rows[i].time = fits ? in_millis(value) : kNoTime;
    table.rows[i].day_first_time = table.rows[i].time;
    table.rows[i].is_local = false;
  }
  table.time_form = clock.is_epoch ? Timestamp::Form::kDated : Timestamp::Form::kNumber;
  if (clock.is_epoch) return {};
  constexpr double kUnusualStep = 30;
  if (is_of_day) {
    notes.push_back(
        fmt::format("{} was read as times of day, written HHMMSS.", quoted_excerpt(column.column.title)));
  } else if (!column.column.scale && trend.step > kUnusualStep) {
    note_unit(column.column, unit, notes);
  }
  if (trend.rises > 0 && join_restarts(table, in_millis(trend.step), in_millis(trend.low + 2 * trend.step)))
    notes.push_back(fmt::format("{} starts again in places. The runs were read one after another.",
                                quoted_excerpt(column.column.title)));
  return {};
}

}  // namespace fw
