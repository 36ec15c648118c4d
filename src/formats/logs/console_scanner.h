#pragma once

#include <string_view>
#include <vector>

#include "formats/benchmarks/linpack.h"
#include "formats/benchmarks/mlperf.h"
#include "formats/nccl/debug_log.h"
#include "formats/nccl/inspector.h"
#include "formats/nccl/tests_output.h"
#include "formats/training/training_log.h"

namespace fw {

// All that is recognised in what a job prints, live or from a file.
struct ConsoleScanner {
  explicit ConsoleScanner(std::vector<UserPattern> patterns) : training(std::move(patterns)) {}

  // A line without its colours.
  void take(std::string_view line);

  bool has_found() const {
    return training.has_steps() || tests.has_tests() || nccl.has_lines() || inspector.has_records() ||
           has_benchmark;
  }

  // What is new or has changed since the last call.
  std::vector<Document> drain_documents(bool is_over);

  TrainingLog training;
  NcclTests tests;
  NcclLog nccl;
  InspectorRecords inspector;
  LinpackResults linpack;
  MlperfResults mlperf;
  std::vector<Document> benchmarks;
  bool has_benchmark = false;
  Labels told_of_training;
};

}  // namespace fw
