#pragma once

#include <optional>
#include <string>

#include "formats/logs/table_parsers.h"
#include "formats/logs/tool_parsers.h"
#include "formats/logs/unknown_text.h"
#include "formats/logs/workload_log.h"
#include "formats/output/line_router.h"
#include "formats/training/tensorboard.h"

namespace fw {

// Reads a file of any kind that flopwatch knows, telling the kind from the content: text in any mixture, an
// event file of TensorBoard, or a flight recorder's dump. Errors give the line and the cause; the caller adds
// the file's name.
class FileReader {
 public:
  FileReader(LogOptions options, ColumnChoices choices, std::string file_name);

  Result<void> feed(std::string_view bytes);
  Result<GpuLog> finish();

 private:
  enum class Kind { kUndecided, kText, kEvents, kPickle };

  std::vector<LineParser*> parsers();
  Result<void> decide();
  Result<void> take(const Line& line);
  Result<void> take_unknown(const Line& line);
  bool is_gpu_log(std::string_view header) const;
  Result<GpuLog> merge();
  Error at_line(const Error& error) const;

  LogOptions options_;
  ColumnChoices choices_;
  std::string file_name_;
  Kind kind_ = Kind::kUndecided;
  std::string held_;

  WorkloadLog work_;
  FileContext around_{work_.parsers.training.progress()};
  ToolParsers tools_{around_};
  TableParsers tables_{options_, choices_, around_};
  LineRouter router_{parsers()};
  LineReader lines_;
  EventFileReader events_;

  UnknownText unknown_;
  std::uint64_t unknown_bytes_ = 0;
  std::int64_t long_line_ = 0;  // The last that came in pieces.
  std::optional<std::int64_t> first_unread_long_line_;
  bool is_simulated_ = false, ends_in_cut_line_ = false;
  Losses losses_;
};

}  // namespace fw
