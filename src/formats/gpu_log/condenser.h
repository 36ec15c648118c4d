#pragma once

#include <future>

#include "core/metrics/thin_series.h"
#include "formats/gpu_log/gpu_log.h"

namespace fw {

// Keeps a large table's memory flat: it interprets the rows a part at a time, on a second thread, and keeps
// means over time. A table within LogOptions::most_values is interpreted whole.
class Condenser {
 public:
  explicit Condenser(LogOptions options) : options_(std::move(options)), most_held_(options_.most_values) {}

  // Takes most of the table's rows, if there are many.
  Result<void> relieve(RowTable& table, std::size_t values_in_a_row) {
    return table.rows.size() * values_in_a_row < most_held_ ? Result<void>()
                                                            : take_part(table, values_in_a_row);
  }
  Result<GpuLog> finish(RowTable table, std::vector<std::string> notes);

 private:
  Result<void> take_part(RowTable& table, std::size_t values_in_a_row);
  void take_facts(GpuLog& part);
  Result<void> condense(RowTable& part, std::vector<std::string> notes);

  LogOptions options_;
  std::size_t most_held_;
  std::optional<GpuLog> log_;  // Without its series.
  std::map<std::pair<std::string, std::string>, ThinSeries> series_;
  std::vector<std::optional<double>> scales_;
  CarriedOver carried_;
  Millis step_ = 0;
  RowTable part_;
  std::future<Result<void>> pending_;  // Last, so that it is waited for first.
};

}  // namespace fw
