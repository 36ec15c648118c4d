#pragma once

#include <functional>
#include <vector>

#include "os/process/together.h"

namespace fw {

// For questions to an engine: a few at a time.
inline void run_together(const std::vector<std::function<void()>>& tasks) {
  constexpr std::size_t kAtOnce = 4;
  run_together(tasks.size(), kAtOnce, [&](std::size_t i) { tasks[i](); });
}

}  // namespace fw
