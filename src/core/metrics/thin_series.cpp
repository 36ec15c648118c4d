#include "core/metrics/thin_series.h"

#include <algorithm>

#include "core/hardware/gpu_flags.h"

namespace fw {

inline void ThinSeries::push(const Cell& cell) {
  if (cell.stands_alone || cell.time > open_until_) {
    cells_.emplace_back() = cell;
    open_until_ = cell.stands_alone ? -kForever : (cell.time + step_ - 1) / step_ * step_;
    return;
  }
  Cell& open = cells_.back();
  open.time = cell.time;
  open.covered += cell.covered;
  open.interval = std::max(open.covered, cell.interval);
  // Of a bit mask, a sample stands for the step: its bits joined would overstate how long each was set.
  open.value = info_.kind == Kind::kGauge ? open.value + cell.value : cell.value;
  open.least = std::min(open.least, cell.least);
  open.most = std::max(open.most, cell.most);
}

void ThinSeries::add(PointSpan points) {
  // In locals, so that they stay in registers.
  const Kind kind = info_.kind;
  bool has_last = last_.has_value();
  Cell last = last_.value_or(Cell{});
  for (const Point& point : points) {
    const Millis since = has_last ? point.time - last.time : kForever;
    // A wide step after a gap would be taken to cover it.
    const bool opens = since < 0 || since > kGapIntervals * point.interval;
    bool is_news = kind == Kind::kCounter && has_last && point.value < last.value;
    if (kind == Kind::kBits)
      is_news = std::exchange(bits_seen_, bits_seen_ | to_bits(point.value)) != bits_seen_;
    if (std::exchange(has_last, true)) push(last);
    const Millis covered = opens ? point.interval : since;
    last = {point.time,      point.interval,
            covered,         kind == Kind::kGauge ? point.value * static_cast<double>(covered) : point.value,
            point.value,     point.value,
            opens || is_news};
  }
  if (has_last) last_ = last;
}

void ThinSeries::widen_to(Millis step) {
  step_ = step;
  open_until_ = -kForever;
  for (const Cell& cell : std::exchange(cells_, {})) push(cell);
}

void ThinSeries::move_to(std::vector<Series>& series) {
  if (last_) cells_.push_back(*last_);
  for (Cell& cell : cells_) {
    if (info_.kind == Kind::kGauge)
      cell.value = cell.covered > 0
                       ? std::clamp(cell.value / static_cast<double>(cell.covered), cell.least, cell.most)
                       : cell.most;
  }
  std::ranges::stable_sort(cells_, {}, &Cell::time);
  for (const auto& [suffix, field] :
       {std::pair("", &Cell::value), {kLeastSuffix, &Cell::least}, {kMostSuffix, &Cell::most}}) {
    if (field != &Cell::value && info_.kind != Kind::kGauge) break;
    Series& one = series.emplace_back(Series{info_});
    one.info.key += suffix;
    one.points.reserve(cells_.size());
    for (const Cell& cell : cells_) one.points.push_back({cell.time, cell.*field, cell.interval});
  }
  cells_ = {};
}

}  // namespace fw
