#pragma once

#include <string>

#include "core/job.h"
#include "query/samples.h"

namespace fw {

// "flopwatch_gpu_power_watts": the key and its base unit. A counter's samples add "_total".
std::string openmetrics_family(std::string_view key, const Metric* metric);

// Give it runs by metric.
class OpenMetricsWriter {
 public:
  explicit OpenMetricsWriter(const Job& job);

  std::string lines(const SampleRun& run);
  static constexpr std::string_view kEnd = "# EOF\n";

 private:
  Labels job_labels_;
  std::string family_;
};

}  // namespace fw
