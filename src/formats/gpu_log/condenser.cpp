#include "formats/gpu_log/condenser.h"

#include <algorithm>
#include <cmath>

#include "core/hardware/gpu_info.h"
#include "core/job/document.h"
#include "core/job/note.h"
#include "core/limits/tables.h"
#include "core/readings/impossible_power.h"
#include "formats/gpu_log/rows/number_clock.h"

namespace fw {
namespace {

// Parts must each tell their own times, GPUs and events.
bool can_be_cut(const RowTable& table, const LogOptions& options) {
  const Row& first = table.rows[0];
  const bool is_dated = table.identities[first.identity].time_form == Timestamp::Form::kDated;
  const bool has_own_times = table.carried.clock
                                 ? table.carried.clock->is_epoch
                                 : is_dated && (options.day_first || first.time == first.day_first_time);
  return has_own_times &&
         std::all_of(table.columns.begin(), table.columns.end(), [](const ColumnValues& column) {
           return column.column.role == Role::kMetric || !holds_numbers(column.column);
         });
}

// Where the first GPU comes round again, since GPUs without an index are told by their order. Enough rows
// stay behind that the last part is never a scrap.
std::size_t place_to_cut(const RowTable& table) {
  constexpr std::size_t kRowsInASecond = 1024;
  const std::vector<Row>& rows = table.rows;
  const auto time = [&](std::size_t i) {
    if (!table.carried.clock) return static_cast<double>(rows[i].time);
    const std::vector<double>& numbers = table.columns[table.carried.clock->column].values;
    return i < numbers.size() ? numbers[i] : NAN;
  };
  const std::size_t from = rows.size() - rows.size() / 16;
  const auto merit = [&](std::size_t i) {
    return std::pair(rows[i].identity == rows[0].identity, time(i) - time(i - 1));
  };
  std::size_t best = from;
  for (std::size_t i = from; i < std::min(rows.size() - rows.size() / 32, from + kRowsInASecond); ++i)
    best = merit(i) > merit(best) ? i : best;
  return best;
}

// `part` lends its buffers to what stays, so that no memory is asked for again.
void cut(RowTable& table, RowTable& part) {
  const std::size_t at = place_to_cut(table);
  const auto leave_tail = [at](auto& front, auto& tail) {
    tail.assign(front.begin() + static_cast<std::ptrdiff_t>(std::min(at, front.size())), front.end());
    front.resize(std::min(at, front.size()));
  };
  RowTable spare = std::exchange(part, std::move(table));
  auto rows = std::exchange(part.rows, {});
  auto columns = std::exchange(part.columns, {});
  table = part;
  table.losses.clear();
  table.blocks.clear();
  // A line that this part has is kept only so that its repeats are known.
  for (auto& [name, line] : table.lost_lines)
    line.next_row = line.next_row > at && line.next_row != SIZE_MAX ? line.next_row - at : SIZE_MAX;
  table.rows = std::move(spare.rows);
  leave_tail(rows, table.rows);
  spare.columns.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    ColumnValues& whole = columns[i];
    ColumnValues& left = table.columns.emplace_back(ColumnValues{
        whole.column, std::move(spare.columns[i].values), {}, {}, whole.cell_unit, whole.cell_scale});
    leave_tail(whole.values, left.values);
    for (const auto doubts : {&ColumnValues::doubtful_points, &ColumnValues::doubtful_commas}) {
      for (; !(whole.*doubts).empty() && (whole.*doubts).back() >= at; (whole.*doubts).pop_back())
        (left.*doubts).insert((left.*doubts).begin(), (whole.*doubts).back() - at);
    }
  }
  part.rows = std::move(rows);
  part.columns = std::move(columns);
}

}  // namespace

Result<void> Condenser::condense(RowTable& part, std::vector<std::string> notes) {
  constexpr Millis kFirstStep = 4;  // In intervals. With companions, a finer one would save nothing.
  scales_.resize(part.columns.size());
  for (std::size_t i = 0; i < scales_.size(); ++i) {
    if (scales_[i]) part.columns[i].column.scale = scales_[i];
  }
  if (log_) part.carried = carried_;
  auto log = interpret_rows(part, options_, std::move(notes));
  if (!log) return log.error();
  carried_ = part.carried;
  for (std::size_t i = 0; i < scales_.size(); ++i) scales_[i] = part.columns[i].column.scale;

  drop_impossible_power(log->series, log->losses);
  if (step_ == 0) step_ = kFirstStep * log->interval;
  for (Series& series : log->series)
    series_.try_emplace({subject_identity(series.info.labels), series.info.key}, series.info, step_)
        .first->second.add(std::exchange(series.points, {}));
  const auto held = [&] {
    std::size_t size = 0;
    for (const auto& [name, series] : series_) size += series.size();
    return size;
  };
  for (std::size_t before = SIZE_MAX, size = held();
       size > options_.most_values / 2 && size < before - before / 4; before = std::exchange(size, held())) {
    step_ *= 2;
    for (auto& [name, series] : series_) series.widen_to(step_);
  }
  // Samples with gaps between them cannot be joined.
  if (held() > limit::kLogValues.most) return limit::kLogValues.refusal();
  take_facts(*log);
  return {};
}

void Condenser::take_facts(GpuLog& part) {
  if (!log_) log_ = GpuLog{.span = part.span, .interval = part.interval};
  log_->span = {std::min(log_->span.start, part.span.start), std::max(log_->span.end, part.span.end)};
  add_losses(log_->losses, part.losses);
  for (Document& document : part.documents) {
    const auto known = std::ranges::find_if(log_->documents, [&](const Document& one) {
      return one.labels == document.labels && (!one.labels.empty() || one.fields == document.fields);
    });
    if (known == log_->documents.end()) {
      log_->documents.push_back(std::move(document));
    } else if (from_fields<GpuInventory>(known->fields).name.empty()) {
      *known = std::move(document);
    }
  }
  for (Event& event : part.events) {
    const auto is_same = [&](const Event& known) {
      return known.labels == event.labels && known.text == event.text;
    };
    if (std::ranges::none_of(log_->events, is_same)) log_->events.push_back(std::move(event));
  }
}

Result<void> Condenser::take_part(RowTable& table, std::size_t values_in_a_row) {
  constexpr std::size_t kFewestRows = 32;
  if (table.rows.size() < kFewestRows) return {};
  if (!pending_.valid()) table.carried.clock = find_number_clock(table);
  if (!pending_.valid() && !can_be_cut(table, options_)) {
    table.carried.clock.reset();
    most_held_ = SIZE_MAX;
    return {};
  }
  if (auto done = pending_.valid() ? pending_.get() : Result<void>(); !done) return done;
  cut(table, part_);
  // Small parts stay in the processor's cache.
  most_held_ = std::max(options_.most_values / 8, 64 * table.identities.size() * values_in_a_row);
  pending_ = std::async(std::launch::async | std::launch::deferred, [this] { return condense(part_, {}); });
  return {};
}

Result<GpuLog> Condenser::finish(RowTable table, std::vector<std::string> notes) {
  if (!pending_.valid()) return interpret_rows(table, options_, std::move(notes));
  auto done = pending_.get();
  if (done) done = condense(table, std::move(notes));
  if (!done) return done.error();
  part_ = {};
  for (auto& [name, series] : series_) series.move_to(log_->series);
  log_->documents.push_back(
      note(fmt::format("The log is large, so it was read as means of {}. Means and extremes are exact, but "
                       "shorter patterns are not seen.",
                       format_duration(step_))));
  return std::move(*log_);
}

}  // namespace fw
