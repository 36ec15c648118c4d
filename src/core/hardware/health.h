#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/job/event.h"

namespace fw {

// One outcome of one test of `dcgmi diag`. Without `test`, the tool failed.
struct DiagnosticResult {
  static constexpr const char* kKind = "diagnostic";
  Labels labels;
  std::string test;
  std::optional<std::string> status, gpus, message;
  std::string category, severity;  // DCGM's numbers, one for each warning.

  static void fields(auto& self, auto& field) {
    field("test", self.test);
    field("status", self.status);
    field("gpus", self.gpus);
    field("message", self.message);
    field("category", self.category);
    field("severity", self.severity);
  }
};

struct KernelLogInfo {
  static constexpr const char* kKind = "kernel_log";
  std::int64_t lines = 0;

  static void fields(auto& self, auto& field) { field("lines", self.lines); }
};

// What only `health` asks of a GPU.
struct GpuFitness {
  static constexpr const char* kKind = "gpu_fitness";
  Labels labels;
  std::optional<double> pcie_max_width, pages_pending, recovery_action, nvlinks_up;

  static void fields(auto& self, auto& field) {
    field("pcie_max_width", self.pcie_max_width);
    field("pages_pending", self.pages_pending);
    field("recovery_action", self.recovery_action);
    field("nvlinks_up", self.nvlinks_up);
  }
};

namespace event_kind {
inline constexpr const char* kDiagnosticPassed = "diagnostic_passed";  // Its code is the level.
inline constexpr const char* kCleared = "cleared";
inline constexpr const char* kDrained = "drained";
inline constexpr const char* kResumed = "resumed";
}  // namespace event_kind

// Something in a node's history. `kind` is an event's, or ecc, link, throttling, straggler or health.
struct NodeEvent {
  Millis time = 0;
  std::string node, gpu, kind;
  std::optional<std::int64_t> code;
  FaultClass fault_class = FaultClass::kUnknown;
  std::string text;
  std::string job, user, account;  // Of the job that held the GPU.
};

}  // namespace fw
