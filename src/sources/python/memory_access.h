#pragma once

#include <optional>
#include <string>

#include "sources/python/stack_options.h"

namespace fw {

// Why Yama would refuse to open a job's memory, as a sentence. It logs each refusal, so we do not just try.
std::optional<std::string> yama_refusal(const std::string& host_root, bool is_ancestor);

// An OpenMemory. It can wait for a process that is in `exec`.
Result<Fd> open_memory(pid_t pid);
// What it gives after a call that failed with this errno.
Error memory_error(int cause);

}  // namespace fw
