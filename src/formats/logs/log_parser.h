#pragma once

#include <memory>
#include <string_view>

#include "formats/gpu_log/gpu_log.h"
#include "formats/text/line_reader.h"

namespace fw {

// Reads one kind of log, line by line. Errors give the cause, and may start with the line.
class LogParser {
 public:
  virtual ~LogParser() = default;
  virtual Result<void> take(const Line& line) = 0;
  virtual Result<GpuLog> finish(const LogOptions& options) = 0;
};

struct LogFormat {
  bool (*starts)(std::string_view line);
  std::unique_ptr<LogParser> (*make)();
  // Such lines also open other logs, so a table or a surer format that follows them wins.
  bool is_unsure = false;
  bool has_long_lines = false;
  bool is_workload = false;  // Then it is not also searched for a job's output.
};

}  // namespace fw
