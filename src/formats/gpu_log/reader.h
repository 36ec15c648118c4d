#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/gpu_log/gpu_log.h"
#include "formats/text/line_reader.h"

namespace fw {

// Reads the output of nvidia-smi --query-gpu, nvidia-smi dmon or dcgmi dmon, or a home-made table.
// They are all a header and rows, and differ only in delimiter and column names.
// Errors give the line and the cause; the caller adds the file's name.
class GpuLogReader {
 public:
  GpuLogReader(LogOptions options, ColumnChoices choices);

  Result<void> feed(std::string_view bytes);
  Result<GpuLog> finish();

 private:
  Result<void> take_line(const Line& line);
  Result<void> take_leading_line(const Line& line);
  Result<bool> take_header(std::string_view text);
  void take_row(const Line& line);
  Result<void> read_without_header();
  Result<void> at_current_line(Result<void> result) const;
  Error explain_missing_header() const;

  LogOptions options_;
  ColumnChoices choices_;
  LineReader lines_;
  RowParser parser_;
  std::vector<std::string> leading_lines_;  // Kept until a header shows how to read the log.
  std::size_t leading_bytes_ = 0;
  Line::End last_leading_end_ = Line::End::kNewline;
  std::string plain_line_, header_;
  bool follows_header_ = false;
  bool simulated_ = false;
  std::int64_t damaged_ = 0, damaged_in_a_row_ = 0;
  std::string first_damage_;
};

}  // namespace fw
