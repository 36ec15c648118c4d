#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace fw {

// For questions to an engine: a few at a time.
inline void run_together(const std::vector<std::function<void()>>& tasks) {
  constexpr std::size_t kAtOnce = 4;
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(kAtOnce, tasks.size())) {
    threads.emplace_back([&] {
      for (std::size_t i = next++; i < tasks.size(); i = next++) tasks[i]();
    });
  }
}

}  // namespace fw
