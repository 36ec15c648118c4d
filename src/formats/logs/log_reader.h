#pragma once

#include <deque>
#include <memory>

#include "formats/gpu_log/table_reader.h"
#include "formats/logs/log_parser.h"
#include "formats/logs/workload_log.h"

namespace fw {

// Reads a log of any kind that flopwatch knows, telling the kind from the content. Errors give the line
// and the cause; the caller adds the file's name.
class LogReader {
 public:
  LogReader(LogOptions options, ColumnChoices choices);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;

  Result<void> feed(std::string_view bytes);
  Result<GpuLog> finish();

 private:
  Result<void> take(const Line& line);
  Result<void> take_as_gpu_log(const Line& line);
  bool may_be_job_output();
  Result<void> look_for_format(const Line& line);
  Result<GpuLog> finish_unsure();
  Error at_line(const Error& error, std::int64_t line) const;

  LogOptions options_;
  bool may_be_other_format_;
  LineReader lines_;
  std::string plain_line_;
  // A log is a table until a line shows otherwise.
  TableReader table_;
  std::optional<Error> table_error_;
  const LogFormat* format_ = nullptr;
  std::unique_ptr<LogParser> parser_;
  std::deque<std::string> recent_lines_;  // A tool's time may stand a few lines above its first.
  std::int64_t first_line_ = 0, boxed_lines_ = 0, figure_lines_ = 0;
  bool simulated_ = false;
  // A job's output can open with anything, even a tool's table, so it is looked for beside all else.
  WorkloadLog workload_;
  std::optional<Error> gpu_log_error_;
  std::uint64_t bytes_searched_ = 0;
};

}  // namespace fw
