#pragma once

#include <cstdint>
#include <string_view>

#include "core/code/stack_profile.h"

namespace fw {

// What a library's frame shows. Of two in one stack the later in this list decides.
enum class FrameKind : std::uint8_t {
  kNone,
  kHelper,      // It says only what is being done, not what for.
  kFramework,   // A training loop's own bookkeeping.
  kNoGradient,  // A function that is decorated with no_grad or inference_mode.
  kArithmetic,
  kWait,
  kWrite,
  kRead,
  kDataLibrary,
  kQueueFull,
  kQueueWait,
  kForward,
  kOptimizer,
  kBackward,
  kReporting,  // Logs, plots, metrics and progress bars.
  kSynchronize,
  kCollective,
  // These hold for all that they call, the user's code too.
  kWorkerLoop,
  kLoader,
  kLoaderWait,
  kSetUp,
  kRendezvous,
  kImport,
  kEvaluation,
  kCheckpoint,
  kCompile
};

struct FrameMark {
  FrameKind kind = FrameKind::kNone;
  std::string_view words;  // "PIL: decoding".
};

// For a frame that is not the user's.
FrameMark mark_library_frame(const CodeFrame& frame);
// For a call of native code, by its name as the line spells it.
FrameMark mark_callee(std::string_view callee);

}  // namespace fw
