#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "core/code/stack_profile.h"

namespace fw {

struct PythonThread {
  bool is_main = false;
  std::optional<pid_t> native_id;  // In the process's own pid namespace. Python gives it from 3.11 on.
  std::optional<bool> holds_gil;   // In a free-threaded build: whether it is attached.
  // Outermost first. They belong to the PythonProcess that read them, and last until its next reading.
  std::vector<const CodeFrame*> frames;
};

}  // namespace fw
