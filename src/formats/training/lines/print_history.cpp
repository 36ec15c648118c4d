#include "formats/training/lines/print_history.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text.h"

namespace fw {

bool PrintHistory::is_cut(const Line& line) {
  const bool is_shorter = line.text.size() < std::exchange(last_length_, line.text.size());
  return line.end == Line::End::kFileEnd && is_shorter &&
         contains("0123456789.e+-", line.text.substr(line.text.size() - 1));
}

bool PrintHistory::is_outranked(const PlainPrint& print) {
  constexpr std::int64_t kHabit = 3;
  if (!print.step) return false;
  ++lines_by_standing_[print.standing];
  return std::any_of(lines_by_standing_.begin() + print.standing + 1, lines_by_standing_.end(),
                     [](std::int64_t lines) { return lines >= kHabit; });
}

std::optional<double> PrintHistory::samples_rate(double count, const StepRecord& record) {
  // Some put batches there. Those are printed every 10 or 100, and samples in multiples of a batch's size.
  constexpr double kBatchUnit = 32;
  const double rise = count - std::exchange(last_count_, count).value_or(count);
  counts_batches_ |= rise > 0 && std::fmod(rise, kBatchUnit) != 0;
  const auto time = record.time ? record.time : record.elapsed;
  if (!time || counts_batches_) return std::nullopt;
  if (!mark_ || rise < 0) mark_ = {count, *time};
  if (*time - mark_->time < (record.has_whole_seconds ? 20 * kSecond : kSecond) || rise <= 0)
    return std::nullopt;
  const Mark from = *std::exchange(mark_, Mark{count, *time});
  return (count - from.count) / to_seconds(*time - from.time);
}

// A loader with 4 workers stalls every 4th step, so the last step of each 100 is no sample of them. The
// epoch's mean is, once its first line is taken out, which waited for the workers to start.
void PrintHistory::add_durations(const PlainPrint& print, StepRecord& record) {
  if (!print.step || (!print.own && !print.data)) return;
  const bool starts_epoch = !last_timed_step_ || print.step < last_timed_step_;
  last_timed_step_ = print.step;
  if (starts_epoch) first_step_ = *print.step;
  const double steps = *print.step + (first_step_ == 0 ? 1 : 0);
  const auto add = [&](const std::optional<PrintedDuration>& printed, FirstMean& first) {
    if (!printed) return;
    if (starts_epoch) first = {steps, printed->mean.value_or(0)};
    record.set_duration(
        printed->last,
        printed->mean && steps > first.steps
            ? std::max(0.0, *printed->mean * steps - first.mean * first.steps) / (steps - first.steps)
            : printed->last.value);
  };
  add(print.own, first_own_);
  add(print.data, first_data_);
}

}  // namespace fw
