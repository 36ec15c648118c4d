#include "query/series/wide_table.h"

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include "query/series/job_steps.h"
#include "query/series/series_names.h"

namespace fw {
namespace {

struct WideSample {
  Point point;
  std::size_t repeat =
      0;  // How many before it in its series have the same time, as in a log of whole seconds.
  std::size_t column = 0;

  auto moment() const { return std::tuple(point.time, repeat); }
};

void append_column(std::vector<WideSample>& samples, std::size_t column, PointSpan points, Millis from,
                   Millis until) {
  std::size_t repeat = 0;
  for (std::size_t i = first_at(points, from); i < points.size() && points[i].time < until; ++i) {
    repeat = i > 0 && points[i].time == points[i - 1].time ? repeat + 1 : 0;
    samples.push_back({points[i], repeat, column});
  }
}

// Sources and nodes stamp the samples of one round a little apart, so a row takes what follows it closely.
class RowMaker {
 public:
  RowMaker(std::size_t columns, PointSpan steps, const WideRowVisitor& visit)
      : row_{.values = std::vector<std::optional<double>>(columns)}, steps_(steps), visit_(visit) {}

  // In the order of their moments. Those of one moment are never parted.
  Result<void> add(std::span<const WideSample> samples) {
    while (!samples.empty()) {
      const auto next = std::ranges::upper_bound(samples, samples[0].moment(), {}, &WideSample::moment);
      const std::span together(samples.begin(), next);
      if (!std::ranges::all_of(together, [&](const WideSample& sample) { return fits(sample); })) {
        if (auto visited = end_row(); !visited) return visited;
      }
      if (!latest_) row_.time = samples[0].point.time;
      latest_ = samples[0].point.time;
      for (const WideSample& sample : together) row_.values[sample.column] = sample.point.value;
      samples = samples.subspan(together.size());
    }
    return {};
  }

  Result<void> end_row() {
    if (!latest_) return {};
    const std::size_t told = first_at(steps_, *std::exchange(latest_, std::nullopt) + 1);
    if (told > 0) row_.step = steps_[told - 1].value;
    auto visited = visit_(row_);
    std::ranges::fill(row_.values, std::optional<double>());
    return visited;
  }

 private:
  bool fits(const WideSample& sample) const {
    return !row_.values[sample.column] && sample.point.time - row_.time <= sample.point.interval * 3 / 4;
  }

  WideRow row_;
  std::optional<Millis> latest_;  // Of the row's samples; empty while it has none.
  PointSpan steps_;
  const WideRowVisitor& visit_;
};

}  // namespace

Result<WideTable> WideTable::open(Store& store, const Job& job, const ResolvedRange& range,
                                  const std::vector<const Metric*>& metrics) {
  WideTable table(store, job, range, metrics);
  if (auto found = table.find_columns(); !found) return found.error();
  auto steps = read_job_steps(store, job, range);
  if (!steps) return steps.error();
  table.steps_ = std::move(*steps);
  return table;
}

Result<void> WideTable::visit_series(const SampleVisitor& visit) const {
  // Ranks that all print the same steps each record them.
  std::set<SeriesId> seen;
  return visit_samples(*store_, job_, range_, metrics_, SampleOrder::kBySubject, [&](const SampleRun& run) {
    return seen.emplace(run.key, run.labels).second ? visit(run) : Result<void>();
  });
}

Result<void> WideTable::find_columns() {
  std::map<std::string, std::vector<Labels>> subjects_of;
  auto read = visit_series([&](const SampleRun& run) {
    subjects_of[std::string(run.key)].push_back(run.labels);
    samples_ += run.points.size();
    first_ = std::min(first_, run.points.front().time);
    last_ = std::max(last_, run.points.back().time);
    return Result<void>();
  });
  for (const auto& [key, subjects] : subjects_of) {
    for (const Labels& labels : subjects) column_of_.emplace(SeriesId(key, labels), column_of_.size());
    for (std::string& name : series_names(key, subjects)) names_.push_back(std::move(name));
  }
  return read;
}

bool WideTable::has_rising_steps() const {
  return !steps_.empty() && std::ranges::is_sorted(steps_, {}, &Point::value);
}

Result<void> WideTable::visit_rows(const WideRowVisitor& visit, std::size_t held_at_once) const {
  if (samples_ == 0) return {};
  const Millis stretch = (last_ - first_) / static_cast<Millis>(samples_ / held_at_once + 1) + 1;
  RowMaker rows(names_.size(), steps_, visit);
  for (Millis from = first_; from <= last_; from += stretch) {
    std::vector<WideSample> samples;
    auto read = visit_series([&](const SampleRun& run) {
      // A running job may have gained series and samples since the table was opened.
      const auto column = column_of_.find({std::string(run.key), run.labels});
      if (column != column_of_.end())
        append_column(samples, column->second, run.points, from, std::min(from + stretch, last_ + 1));
      return Result<void>();
    });
    if (!read) return read;
    std::ranges::sort(samples, {}, &WideSample::moment);
    if (auto added = rows.add(samples); !added) return added;
  }
  return rows.end_row();
}

}  // namespace fw
