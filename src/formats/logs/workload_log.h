#pragma once

#include "formats/logs/console_scanner.h"
#include "formats/logs/log_parser.h"
#include "formats/logs/series_builder.h"
#include "formats/text/json_splitter.h"

namespace fw {

// A file of a job's output or steps, or the records of an event file.
class WorkloadLog {
 public:
  explicit WorkloadLog(const LogOptions& options);
  WorkloadLog(const WorkloadLog&) = delete;
  WorkloadLog& operator=(const WorkloadLog&) = delete;

  void take(const Line& line);
  void take(const StepRecord& record, std::string_view producer) {
    scanner_.training.take(record, producer, Trust::kFramework);
  }
  bool has_found() const { return scanner_.has_found(); }
  GpuLog finish(const LogOptions& options);

  Losses losses;

 private:
  void take_document(std::string_view json);
  void keep_steps(const Labels& labels, StepTrack& track);
  void keep_collectives();

  ConsoleScanner scanner_;
  SeriesBuilder steps_, collectives_;
  JsonSplitter documents_;
  bool has_text_ = false, is_json_document_ = false;
};

}  // namespace fw
