#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "core/base/time.h"

// Where a job's Python threads were, as counts of samples. It holds names from the code, and never a value.
namespace fw {

struct CodeFrame {
  std::string file;
  std::string function;  // Without its class, as a traceback gives it.
  int line = 0;          // 0 if unknown.
  // Only in a stack's innermost frame, when that is inside a call of native code: the callee as the line
  // spells it, such as "time.sleep" or "loss.item".
  std::string callee;
  // The user's code around the line reads as evaluation: see evaluation_blocks.h.
  bool is_evaluating = false;

  auto operator<=>(const CodeFrame&) const = default;
};

// The numbers of these two are stored, and never change.
enum class ThreadRole : std::uint8_t {
  kMain,    // A rank's main thread.
  kLoader,  // The main thread of a worker process that a rank started.
  kOther    // Any other thread, and launchers.
};

enum class ThreadState : std::uint8_t {
  kUnknown,
  kInterpreting,  // On a core or waiting for one, and holding the GIL.
  kNative,        // The same without the GIL, as in a tensor's arithmetic.
  kSleeping,
  kDiskWait
};

// The samples of one rank's threads of one role that found one stack in one state.
struct StackCount {
  int rank = 0;  // 0 in a job of one process. A worker or thread has that of its rank.
  ThreadRole role = ThreadRole::kMain;
  ThreadState state = ThreadState::kUnknown;
  std::uint32_t stack = 0;  // Into StackProfile::stacks.
  std::uint32_t samples = 0;
  // The threads' wall time that they stand for. Over a rank and role it adds up to the interval's length for
  // each thread that lived through it, however often that was sampled. Time that was not sampled is absent.
  double seconds = 0;
  // The kernel gave one of these threads a core during the interval. False if it did not, or does not say.
  bool has_run = false;
};

struct StackInterval {
  TimeRange time;
  std::vector<StackCount> counts;
};

struct StackProfile {
  std::string node;
  std::vector<CodeFrame> frames;
  // Into `frames`, outermost first. A worker's starts at its entry. An empty one is a thread without Python
  // frames, or stands for stacks that were past a limit.
  std::vector<std::vector<std::uint32_t>> stacks;
  std::vector<StackInterval> intervals;  // In order, and apart.
};

}  // namespace fw
