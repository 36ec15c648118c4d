#include "formats/gpu_log/condenser.h"

#include <algorithm>
#include <cmath>

namespace fw {
namespace {

// Parts must each tell their own times, GPUs and events.
bool can_be_cut(const RowTable& table, const LogOptions& options) {
  const Row& first = table.rows[0];
  const bool is_dated =
      table.identities[first.identity].time_form / 2 == time_form_code(Timestamp::Form::kDated, false) / 2;
  return is_dated && (options.day_first || first.time == first.day_first_time) &&
         std::all_of(table.columns.begin(), table.columns.end(), [](const ColumnValues& column) {
           return column.column.role == Role::kMetric || !holds_numbers(column.column);
         });
}

// Where the first GPU comes round again, since GPUs without an index are told by their order. Enough rows
// stay behind that the last part is never a scrap.
std::size_t place_to_cut(const std::vector<Row>& rows) {
  const std::size_t from = std::max<std::size_t>(1, rows.size() - rows.size() / 16);
  const auto merit = [&](std::size_t i) {
    return std::pair(rows[i].identity == rows[0].identity, rows[i].time - rows[i - 1].time);
  };
  std::size_t best = from;
  for (std::size_t i = from; i < std::min(rows.size(), from + 64); ++i)
    best = merit(i) > merit(best) ? i : best;
  return best;
}

// `part` lends its buffers to what stays, so that no memory is asked for again.
void cut(RowTable& table, RowTable& part) {
  const std::size_t at = place_to_cut(table.rows);
  const auto leave_tail = [at](auto& front, auto& tail) {
    tail.assign(front.begin() + static_cast<std::ptrdiff_t>(std::min(at, front.size())), front.end());
    front.resize(std::min(at, front.size()));
  };
  RowTable spare = std::exchange(part, std::move(table));
  auto rows = std::exchange(part.rows, {});
  auto columns = std::exchange(part.columns, {});
  table = part;
  table.losses.clear();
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
  auto log = interpret_rows(part, options_, std::move(notes));
  if (!log) return log.error();
  for (std::size_t i = 0; i < scales_.size(); ++i) scales_[i] = part.columns[i].column.scale;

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
  if (held() > 10 * options_.most_values)
    return fail("the log has too many gaps, or times that run backwards, to be read whole; split it");

  if (!log_) log_ = GpuLog{.span = log->span, .interval = log->interval};
  log_->span = {std::min(log_->span.start, log->span.start), std::max(log_->span.end, log->span.end)};
  add_losses(log_->losses, log->losses);
  for (Document& document : log->documents) {
    const auto is_same = [&](const Document& known) {
      return known.labels == document.labels && (!known.labels.empty() || known.fields == document.fields);
    };
    if (std::none_of(log_->documents.begin(), log_->documents.end(), is_same))
      log_->documents.push_back(std::move(document));
  }
  return {};
}

Result<void> Condenser::take_part(RowTable& table) {
  if (!pending_.valid() && !can_be_cut(table, options_)) {
    most_held_ = SIZE_MAX;
    return {};
  }
  if (auto done = pending_.valid() ? pending_.get() : Result<void>(); !done) return done;
  cut(table, part_);
  // Small parts stay in the processor's cache.
  most_held_ = std::max(options_.most_values / 8, 64 * table.identities.size() * table.columns.size());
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
