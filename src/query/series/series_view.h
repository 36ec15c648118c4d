#pragma once

#include <optional>
#include <string>
#include <vector>

#include <limits>
#include "analysis/rules/site.h"
#include "analysis/rules/thresholds.h"
#include "analysis/series/buckets.h"
#include "core/hardware/vendor.h"
#include "query/series/range.h"
#include "store/store.h"

namespace fw {

struct SeriesRequest {
  std::vector<const Metric*> metrics;
  std::vector<std::string> nodes, workers, gpus;  // Empty for all. A GPU is named by index or UUID.
  Aggregation aggregation = Aggregation::kInstant;
  bool only_totals = false;
  bool has_totals = true;
  std::size_t most_lines = std::numeric_limits<std::size_t>::max();  // Of one metric: see bands.h.
};

struct SeriesLine {
  const Metric* metric = nullptr;
  Labels labels;
  // From the raw samples. States and bit masks have no mean or minimum.
  std::optional<double> last, min, mean, max;
  Millis step = 0;
  Points points;
  std::int64_t members = 0;        // For a total, how many series are in it.
  std::vector<TimeRange> gaps;     // Between samples, and a step long at least.
  std::optional<double> capacity;  // For memory, the most that there could be.
  std::string job;                 // Only among the lines of several jobs.
};

struct BandPoint {
  Millis time = 0;
  double least = 0, median = 0, most = 0;
};

// Stands for too many lines to draw.
struct SeriesBand {
  const Metric* metric = nullptr;
  std::int64_t members = 0;
  Millis step = 0;
  std::vector<BandPoint> points;
  std::vector<TimeRange> gaps;
  std::optional<double> capacity;
};

// The answer behind `get`.
struct SeriesView {
  Job job;
  TimeRange range;
  Millis step = 0;
  Aggregation aggregation = Aggregation::kInstant;
  std::vector<SeriesLine> lines;   // In the order of the request's metrics.
  std::vector<SeriesLine> totals;  // Job-wide, one for each metric with several lines.
  std::vector<const Metric*> without_data;
  const Vendor* vendor = &vendor::kNvidia;
  std::vector<SeriesBand> bands;
  ReadQuality quality;
};

Result<SeriesView> build_series_view(Store& store, const Job& job, const ResolvedRange& range,
                                     const SeriesRequest& request, const Rules& rules);

}  // namespace fw
