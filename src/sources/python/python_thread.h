#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "core/code/stack_profile.h"

namespace fw {

struct PythonThread {
  bool is_main = false;
  std::optional<pid_t> native_id;  // In the process's own pid namespace. Python gives it from 3.11 on.
  std::optional<bool> holds_gil;   // In a free-threaded build: whether it is attached.
  // Outermost first. They belong to the CodeCache, and last until the next reading that uses it.
  std::vector<const CodeFrame*> frames;
  std::uint64_t frames_left_out = 0;  // From the middle of a deep recursion.
};

}  // namespace fw
