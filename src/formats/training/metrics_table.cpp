#include "formats/training/metrics_table.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "formats/text/cells.h"
#include "formats/training/lines/line_fields.h"
#include "formats/training/lines/plain_print.h"

namespace fw {
namespace {

bool is_number(std::string_view cell) { return parse_number(cell).has_value(); }

std::optional<std::size_t> best_column(const std::vector<std::string>& titles,
                                       int (*rank)(std::string_view)) {
  const auto best = std::ranges::max_element(titles, {}, rank);
  return rank(*best) > 0 ? std::optional<std::size_t>(best - titles.begin()) : std::nullopt;
}

}  // namespace

bool MetricsTable::take(const OutputLine& line) {
  const std::string_view text = line.text;
  if (text.find(':') != std::string_view::npos || text.find('=') != std::string_view::npos) return false;
  const std::size_t mark = text.find_first_of(",;\t");
  if (mark == std::string_view::npos) return false;
  split_cells(text, text[mark], cells_);
  const auto is_step = [](std::string_view cell) { return cell.size() > 3 && rank_as_step(lower(cell)) > 1; };
  if (std::ranges::none_of(cells_, is_step) || std::ranges::any_of(cells_, is_number)) return false;
  std::vector<std::string> titles;
  titles.reserve(cells_.size());
  for (const std::string_view cell : cells_) titles.push_back(replace_all(lower(cell), " ", "_"));
  const auto loss = best_column(titles, rank_as_loss);
  const bool has_epochs = std::ranges::count(titles, "epoch") > 0;
  const auto clock = has_durations(titles) ? TableClock::find(titles) : std::nullopt;
  if (!loss && !has_epochs && !clock) return false;
  const bool is_shared = is_gpu_log(text);
  if (is_shared && !loss && !clock) return false;
  delimiter_ = text[mark];
  step_column_ = *best_column(titles, rank_as_step);
  loss_column_ = loss;
  clock_ = clock;
  first_row_.reset();
  has_epochs_ = has_epochs && !is_shared;
  titles_ = std::move(titles);
  wants_first_look = is_shared;
  return wants_leftovers = !is_shared;
}

std::optional<double> MetricsTable::number_in(std::size_t column) const {
  std::string_view cell = cells_[column];
  // Beside semicolons, a comma is a spreadsheet's decimal mark.
  const std::string pointed = delimiter_ == ',' ? "" : replace_all(cell, ",", ".");
  std::string_view rest = delimiter_ == ',' ? cell : pointed;
  if (const auto number = take_number(rest); number && rest.empty()) return number;
  const auto written = parse_written_number(cell);
  return written && written->unit.empty() ? std::optional(written->value) : std::nullopt;
}

void MetricsTable::read_cell(std::size_t column, StepRecord& record) {
  constexpr double kYear2001 = 1e9;
  const std::string& title = titles_[column];
  const bool is_clock = clock_ && column == clock_->column();
  const bool is_time = is_clock || is_one_of(title, {"time", "timestamp", "_timestamp", "wall_time"});
  const auto value = number_in(column);
  if (!value) {
    if (is_time) training_.set_time(cells_[column], record);
    if (column == loss_column_ && !is_missing_cell(cells_[column])) ++losses[loss::kDamagedLine];
  } else if (column == loss_column_) {
    record.loss = value;
  } else if (is_clock) {
    return;  // Its unit may not be known yet.
  } else if (is_time && *value >= kYear2001 && !clock_) {
    record.set("time", *value);
  } else if (!wants_first_look && !title.empty() && !is_one_of(title, {"step", "time", "loss"})) {
    record.set(title, *value);
  } else if (const auto duration = duration_named(title)) {
    record.set_duration(*duration, *value);
  }
}

// Gives the row's step.
std::optional<double> MetricsTable::split_row(std::string_view text) {
  split_cells(text, delimiter_, cells_);
  while (cells_.size() > titles_.size() && cells_.back().empty()) cells_.pop_back();
  const auto step = cells_.size() == titles_.size() ? number_in(step_column_) : std::nullopt;
  return step >= 0.0 && step < 1e15 ? step : std::nullopt;
}

// A line is offered both with its prefix and without.
bool MetricsTable::take_first(const OutputLine& line) {
  if (line.number == last_row_ || line.end != Line::End::kNewline) return false;
  if (const auto step = split_row(line.text)) {
    last_row_ = line.number;
    take_row(*step, line.writer);
  }
  return false;
}

bool MetricsTable::take_leftover(const OutputLine& line) {
  if (line.text.find(delimiter_) == std::string_view::npos) return false;
  const auto step = split_row(line.text);
  if (!step) {
    const bool is_torn = std::ranges::any_of(cells_, is_number) && std::ranges::all_of(cells_, [](auto cell) {
                           return cell.empty() || parse_number(cell);
                         });
    if (is_torn) ++losses[loss::kDamagedLine];
    return is_torn;
  }
  take_row(*step, line.writer);
  return true;
}

void MetricsTable::take_row(double step, const Writer& writer) {
  StepRecord record;
  for (std::size_t column = 0; column < titles_.size(); ++column) {
    if (column != step_column_ && !cells_[column].empty()) read_cell(column, record);
  }
  // The other rows are of validation, or sum up an epoch.
  if (record.loss || !loss_column_) record.step = step;
  if (const auto time = clock_ ? number_in(clock_->column()) : std::nullopt) {
    if (!clock_->knows_unit()) {
      if (!first_row_) {
        first_row_ = {std::move(record), *time};
        return;
      }
      clock_->find_unit(first_row_->time, *time);
      clock_->stamp(first_row_->time, first_row_->record);
      pass_on(std::move(first_row_->record), writer);
    }
    clock_->stamp(*time, record);
  }
  pass_on(std::move(record), writer);
}

void MetricsTable::pass_on(StepRecord record, const Writer& writer) {
  // What a loop times itself may leave out the wait for data.
  if (clock_ && (record.time || record.elapsed)) record.claimed_seconds = std::exchange(record.seconds, {});
  training_.take(std::move(record), has_epochs_ ? "Lightning" : "a table of steps", Trust::kPlain, writer);
}

}  // namespace fw
