#pragma once

#include <span>
#include <string_view>

#include "core/code/stack_profile.h"

// What the stack of a process's main thread says of its part in the job.
namespace fw {

using FrameSpan = std::span<const CodeFrame* const>;

// What a child was started for.
enum class Entry {
  kUnknown,  // It has not got there yet, or is a bare fork.
  kPlain,    // A function of anyone's.
  kSpawnedRank,
  kPoolWorker,
  kLoaderWorker,
  kService  // A manager of shared objects.
};

// In rising order of proof that the process is a rank.
enum class Work { kNone, kUsesModel, kTrains, kInGroup };

enum class Wait {
  kNone,
  kStartingChild,
  kForChild,  // In Process.join.
  kForRanks,  // In torch.multiprocessing.spawn.
  kForProgram,
  kInOwnSleep  // Near the top of its script, as in a loop that polls a child.
};

struct StackSigns {
  FrameSpan own;  // Without the frames that came before its entry, which a fork has from its parent.
  bool is_in_fork_call = false;  // A parent that starts a child, or that child before its entry.
  Entry entry = Entry::kUnknown;
  Work work = Work::kNone;
  Wait wait = Wait::kNone;
};

// `frames` are outermost first.
StackSigns read_signs(FrameSpan frames);
// Whether the innermost frame has handed the work to PyTorch's autograd engine.
bool is_in_autograd(FrameSpan frames);
// Only a process that has joined a group of ranks has such a thread.
bool is_thread_of_group(std::string_view name);

}  // namespace fw
