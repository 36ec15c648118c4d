#pragma once

#include <vector>

#include "core/event.h"
#include "core/series.h"
#include "formats/gpu_log/log_options.h"
#include "formats/gpu_log/row_table.h"

namespace fw {

// A GPU log in the core's terms.
struct GpuLog {
  std::vector<Series> series;
  std::vector<Event> events;
  std::vector<Document> documents;
  Losses losses;
  TimeRange span;
  Millis interval = 0;
  bool dated = true;
  bool simulated = false;
};

Result<GpuLog> interpret_rows(RowTable table, const LogOptions& options, std::vector<std::string> notes);

}  // namespace fw
