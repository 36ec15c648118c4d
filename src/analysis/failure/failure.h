#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "core/code/code_site.h"

namespace fw {

struct JobAssessment;

enum class FailureKind : std::uint8_t {
  kException,
  kGpuOutOfMemory,
  kOutOfMemory,
  kSharedMemory,
  kDiskFull,
  kCudaError,
  kCollectiveTimeout,
  kHardware,
  kTimeLimit,
  kPreempted,
  kCancelled,
  kInterrupted,
  kSignal,
  kUnknown
};

// Why a job died.
struct JobFailure {
  FailureKind kind = FailureKind::kUnknown;
  std::string message;  // The error in the program's or the scheduler's words.
  std::optional<int> rank;
  std::string node;
  std::optional<CodeSite> site;
  std::optional<Millis> time;
  std::optional<bool> retry;  // Whether running it again unchanged can help.

  std::string headline;
  std::vector<std::string> evidence, advice;
};

}  // namespace fw
