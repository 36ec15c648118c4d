#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "query/series/samples.h"

namespace fw {

// The samples of one round of sampling.
struct WideRow {
  Millis time = 0;                            // Of its first sample.
  std::optional<double> step;                 // The last that the job had told of by then.
  std::vector<std::optional<double>> values;  // One for each column.
};

using WideRowVisitor = std::function<Result<void>(const WideRow&)>;

// A job's samples with a column for each series. Each sample is in one row, and no cell is filled in.
class WideTable {
 public:
  // With no `metrics`, all that the job has. The store must outlive the table.
  static Result<WideTable> open(Store& store, const Job& job, const ResolvedRange& range,
                                const std::vector<const Metric*>& metrics);

  const std::vector<std::string>& columns() const { return names_; }
  // Whether the job told of steps, and never went back to an earlier one.
  bool has_rising_steps() const;

  // In time order. A job with more samples than `held_at_once` is read in several stretches of time.
  Result<void> visit_rows(const WideRowVisitor& visit, std::size_t held_at_once = 8'000'000) const;

 private:
  using SeriesId = std::pair<std::string, Labels>;

  WideTable(Store& store, Job job, const ResolvedRange& range, std::vector<const Metric*> metrics)
      : store_(&store), job_(std::move(job)), range_(range), metrics_(std::move(metrics)) {}

  Result<void> find_columns();
  Result<void> visit_series(const SampleVisitor& visit) const;

  Store* store_;
  Job job_;
  ResolvedRange range_;
  std::vector<const Metric*> metrics_;
  std::vector<std::string> names_;
  std::map<SeriesId, std::size_t> column_of_;
  Points steps_;
  std::size_t samples_ = 0;
  Millis first_ = kForever, last_ = -kForever;
};

}  // namespace fw
