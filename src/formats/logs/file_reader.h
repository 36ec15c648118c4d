#pragma once

#include <optional>
#include <string>

#include "formats/logs/log_reader.h"
#include "formats/training/tensorboard.h"

namespace fw {

// Reads a file of any kind that flopwatch knows: a text, an event file of TensorBoard, or a flight
// recorder's dump.
class FileReader {
 public:
  FileReader(LogOptions options, ColumnChoices choices, std::string file_name);

  Result<void> feed(std::string_view bytes);
  Result<GpuLog> finish();

 private:
  enum class Kind { kUndecided, kText, kEvents, kPickle };

  Result<void> decide();

  LogOptions options_;
  std::string file_name_;
  Kind kind_ = Kind::kUndecided;
  std::string held_;
  LogReader text_;
  WorkloadLog scalars_;
  EventFileReader events_;
};

}  // namespace fw
