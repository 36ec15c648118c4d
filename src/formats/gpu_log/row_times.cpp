#include "formats/gpu_log/row_times.h"

#include <cmath>

#include "core/series.h"
#include "core/text.h"

namespace fw {
namespace {

using Form = Timestamp::Form;

void drop_torn_rows(RowTable& table) {
  std::vector<std::size_t> rows_per_identity(table.identities.size());
  for (const Row& row : table.rows) ++rows_per_identity[row.identity];
  const auto commonest = std::max_element(rows_per_identity.begin(), rows_per_identity.end());
  const int usual_form = table.identities[commonest - rows_per_identity.begin()].time_form / 2;
  if (usual_form > 0) table.time_form = static_cast<Form>(usual_form - 1);
  for (Row& row : table.rows) {
    const std::size_t alike = rows_per_identity[row.identity];
    const bool torn = (alike <= 2 && alike * 10 <= *commonest) ||
                      table.identities[row.identity].time_form / 2 != usual_form;
    if (!table.time_form) row.time = row.day_first_time = 0;
    if (torn) row.time = row.day_first_time = kNoTime;
  }
}

struct DateReading {
  std::size_t valid = 0;
  TimeRange span{kForever, -kForever};

  void add(Millis time) {
    if (time == kNoTime) return;
    ++valid;
    span = {std::min(span.start, time), std::max(span.end, time)};
  }
};

// A day above 12 settles it, and so does a midnight: the wrong order leaps by a month there.
Result<bool> reads_day_first(const RowTable& table) {
  DateReading month_first, day_first;
  for (const Row& row : table.rows) {
    month_first.add(row.time);
    day_first.add(row.day_first_time);
  }
  if (month_first.valid != day_first.valid) return day_first.valid > month_first.valid;
  if (month_first.span == day_first.span) return false;
  const Millis difference = month_first.span.length() - day_first.span.length();
  if (std::abs(difference) > kDay) return difference > 0;
  return fail("line {}: the date in {} can be read two ways. Say which with --date-order mdy or dmy",
              table.first_row_line, quoted_excerpt(table.first_time_text));
}

void unroll_midnights(RowTable& table) {
  Millis previous = 0, days = 0;
  for (Row& row : table.rows) {
    if (row.time == kNoTime) continue;
    if (row.time < previous - kDay / 2) days += kDay;
    previous = row.time;
    row.time += days;
  }
}

Result<void> scale_numbers(RowTable& table) {
  DateReading numbers;
  for (const Row& row : table.rows) numbers.add(row.time);
  // Spreadsheets count days since 1900, and their rounding has lost the seconds.
  const double first = static_cast<double>(numbers.span.start) / 1e6;
  const double mean_step =
      static_cast<double>(numbers.span.length()) / 1e6 / static_cast<double>(numbers.valid);
  if (first > 40000 && first < 60000 && mean_step < 0.002) {
    return fail("line {}: {} looks like a spreadsheet's day number. Save the column as dates with seconds",
                table.first_row_line, quoted_excerpt(table.first_time_text));
  }
  for (Row& row : table.rows) {
    if (row.time != kNoTime)
      row.time = std::llround(static_cast<double>(row.time) / 1e3 * table.seconds_per_time_unit);
  }
  return {};
}

}  // namespace

Result<void> settle_times(RowTable& table, const LogOptions& options) {
  drop_torn_rows(table);
  if (table.time_form == Form::kDated) {
    const Result<bool> day_first =
        options.day_first ? Result<bool>(*options.day_first) : reads_day_first(table);
    if (!day_first) return day_first.error();
    for (Row& row : table.rows) row.time = *day_first ? row.day_first_time : row.time;
  }
  if (table.time_form == Form::kTimeOfDay) unroll_midnights(table);
  if (table.time_form == Form::kNumber) {
    if (auto scaled = scale_numbers(table); !scaled) return scaled;
  }
  const auto damaged =
      std::count_if(table.rows.begin(), table.rows.end(), [](const Row& row) { return row.time == kNoTime; });
  if (damaged == std::ssize(table.rows)) {
    return fail("line {}: {} is no date in the order that --date-order gives", table.first_row_line,
                quoted_excerpt(table.first_time_text));
  }
  if (damaged > 0) table.losses[loss::kDamagedLine] += damaged;
  return {};
}

Millis median_step(std::vector<Millis> steps) {
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::nth_element(steps.begin(), middle, steps.end());
  return *middle;
}

std::vector<Millis> intervals_in_force(const std::vector<Millis>& times, Millis usual) {
  const auto step = [&](std::size_t i) { return i >= 1 && i < times.size() ? times[i] - times[i - 1] : 0; };
  std::vector<Millis> intervals(times.size(), usual);
  for (std::size_t i = 1; i < intervals.size(); ++i) {
    if (step(i) <= kGapIntervals * usual) continue;
    const auto alike = [&](std::size_t other) { return std::abs(step(other) - step(i)) * 4 < step(i); };
    if (alike(i - 2) + alike(i - 1) + alike(i + 1) + alike(i + 2) >= 2) intervals[i] = step(i);
  }
  return intervals;
}

}  // namespace fw
