#include "formats/gpu_log/rows/row_times.h"

#include <cmath>
#include <ranges>

#include "core/base/text.h"
#include "core/metrics/series.h"
#include "formats/gpu_log/rows/number_clock.h"

namespace fw {
namespace {

using Form = Timestamp::Form;

void drop_torn_rows(RowTable& table) {
  std::vector<std::size_t> rows_per_identity(table.identities.size());
  for (const Row& row : table.rows) ++rows_per_identity[row.identity];
  const auto commonest = std::max_element(rows_per_identity.begin(), rows_per_identity.end());
  const auto usual_form = table.identities[commonest - rows_per_identity.begin()].time_form;
  if (usual_form) table.time_form = usual_form;
  for (Row& row : table.rows) {
    const std::size_t alike = rows_per_identity[row.identity];
    const bool torn = (table.form != Layout::Form::kCodeCarbon && alike <= 2 && alike * 10 <= *commonest) ||
                      table.identities[row.identity].time_form != usual_form;
    if (!table.time_form) row.time = row.day_first_time = 0;
    if (torn) row.time = row.day_first_time = kNoTime;
  }
}

// For a loop such as "date; nvidia-smi --query-gpu=...". A time now and then in a job's output is not that.
void take_times_of_blocks(RowTable& table) {
  constexpr std::size_t kRowsInATick = 32;
  const auto timed = std::ranges::count_if(
      table.blocks, [&](const RowBlock& block) { return block.time && block.first_row < table.rows.size(); });
  if (timed < 2 || timed * kRowsInATick < table.rows.size() || timed * 2 < std::ssize(table.blocks)) return;
  table.has_times_between_rows = true;
  auto next = table.blocks.begin();
  Row stamped;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    for (; next != table.blocks.end() && next->first_row <= i; ++next) {
      if (next->time && !table.time_form) table.time_form = next->time->form;
      stamped = next->time && next->time->form == table.time_form ? row_at(*next->time) : Row();
    }
    Row& row = table.rows[i];
    if (row.time != kNoTime)
      row = {stamped.time, stamped.day_first_time, row.identity, stamped.is_local, row.smi_error};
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
  if (table.form == Layout::Form::kHwinfo && table.first_time_text.find('.') < 3) return true;
  return fail("line {}: the date in {} can be read two ways. Say which with --date-order mdy or dmy",
              table.first_row_line, quoted_excerpt(table.first_time_text));
}

template <class Rows>
void tell_repeated_hour(Rows&& rows, RepeatedHour& hour) {
  for (Row& row : rows) {
    if (row.is_local && row.time != kNoTime) row.time = hour.in_order(row.time);
  }
  // A log that begins in the second pass shows it only by leaving the hour without a step back.
  const auto past = std::ranges::find_if(rows, [](const Row& row) {
    return !row.is_local || row.time == kNoTime || time_to_repeat(row.time) == 0;
  });
  if (past == rows.begin() || past == rows.end()) return;
  const Millis shift = time_to_repeat(rows.front().time);
  if (past->time - std::prev(past)->time <= shift) return;
  for (Row& row : std::ranges::subrange(rows.begin(), past)) row.time += shift;
}

bool is_newest_first(const std::vector<Row>& rows) {
  constexpr std::size_t kRowsToJudgeBy = 1000;
  int lead = 0;
  for (std::size_t i = 1; i < std::min(rows.size(), kRowsToJudgeBy); ++i)
    lead += (rows[i].time < rows[i - 1].time) - (rows[i].time > rows[i - 1].time);
  return lead > 1;
}

Result<void> settle_dates(RowTable& table, const LogOptions& options) {
  const Result<bool> day_first =
      options.day_first ? Result<bool>(*options.day_first) : reads_day_first(table);
  if (!day_first) return day_first.error();
  for (Row& row : table.rows) row.time = *day_first ? row.day_first_time : row.time;
  if (is_newest_first(table.rows)) {
    tell_repeated_hour(std::views::reverse(table.rows), table.carried.hour);
  } else {
    tell_repeated_hour(table.rows, table.carried.hour);
  }
  return {};
}

// Without a date, only its size and its hour tell autumn's step back.
void unroll_times_of_day(RowTable& table) {
  Millis previous = 0, passed = 0;
  for (Row& row : table.rows) {
    if (row.time == kNoTime) continue;
    if (row.time < previous - kDay / 2) passed += kDay;
    if (row.time < 4 * kHour && row.time / kHour == previous / kHour && row.time < previous - 50 * kMinute)
      passed += kHour;
    previous = row.time;
    row.time += passed;
  }
}

}  // namespace

Result<void> settle_times(RowTable& table, const LogOptions& options, std::vector<std::string>* notes) {
  if (!table.carried.clock) table.carried.clock = find_number_clock(table);
  drop_torn_rows(table);
  if (!table.time_form && !table.carried.clock) take_times_of_blocks(table);
  Result<void> settled;
  if (std::vector<std::string> unheard; table.carried.clock) {
    settled = apply_number_clock(table, *table.carried.clock, notes ? *notes : unheard);
  } else if (table.time_form == Form::kUnclearZone) {
    settled = fail("line {}: {}", table.first_row_line, explain_unclear_zone(table.first_time_text));
  } else if (table.time_form == Form::kDated) {
    settled = settle_dates(table, options);
  } else if (table.time_form == Form::kTimeOfDay) {
    unroll_times_of_day(table);
  }
  if (!settled) return settled;
  const auto damaged = std::ranges::count(table.rows, kNoTime, &Row::time);
  if (damaged == std::ssize(table.rows)) {
    return fail("line {}: {} is no date in the order that --date-order gives", table.first_row_line,
                quoted_excerpt(table.first_time_text));
  }
  if (damaged > 0) table.losses[loss::kDamagedLine] += damaged;
  return {};
}

Millis spread_shared_times(RowTable& table, const std::vector<std::uint32_t>& rows) {
  const auto time = [&](std::size_t i) -> Millis& { return table.rows[rows[i]].time; };
  const auto time_of = [&](std::uint32_t row) { return table.rows[row].time; };
  if (time(0) % kSecond != 0 || std::ranges::adjacent_find(rows, {}, time_of) == rows.end()) return 0;
  std::vector<Millis> sizes = {0}, steps;
  bool are_minutes = true;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (time(i) % kSecond != 0) return 0;
    are_minutes &= time(i) % kMinute == 0;
    if (i > 0 && time(i) != time(i - 1)) {
      steps.push_back(time(i) - time(i - 1));
      sizes.push_back(0);
    }
    ++sizes.back();
  }
  const Millis step = steps.empty() ? 0 : median_step(std::move(steps));
  const Millis length = are_minutes && step == kMinute ? kMinute : kSecond;
  const Millis usual = median_step(sizes.size() > 2 ? std::vector(sizes.begin() + 1, sizes.end() - 1)
                                                    : std::vector{std::ranges::max(sizes)});
  // Many rows under a time that seldom changes have no times of their own.
  constexpr Millis kFewRows = 20;
  if (std::ranges::max(sizes) > length ||
      (step != length && (usual > kFewRows || (are_minutes && usual > 1))))
    return 0;
  std::size_t row = 0;
  for (const Millis& size : sizes) {
    // The log begins and ends within a second.
    const bool is_first = row == 0, is_last = &size == &sizes.back();
    const Millis slots = is_first || is_last ? std::max(size, usual) : size;
    for (Millis slot = is_first ? slots - size : 0, end = slot + size; slot < end; ++slot)
      time(row++) += slot * length / slots;
  }
  return length;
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
