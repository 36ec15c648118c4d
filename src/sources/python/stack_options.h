#pragma once

#include <sys/types.h>

#include <functional>

#include "core/base/result.h"
#include "os/files/fd.h"

namespace fw {

// Opens /proc/PID/mem for reading. The error is_absent unless the kernel refused.
using OpenMemory = std::function<Result<Fd>(pid_t)>;

struct StackOptions {
  enum class Choice { kNotOffered, kOff, kOn };

  Choice choice = Choice::kNotOffered;  // A command that records nothing does not say why it has no stacks.
  OpenMemory open_as_ancestor;          // Empty where no ancestor of the job helps.
};

}  // namespace fw
