#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <vector>

namespace fw {

// Calls `task` with each number below `count`, on this thread and as many others as can be had, up to
// `at_once` in all. What a task throws is thrown here.
inline void run_together(std::size_t count, std::size_t at_once,
                         const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) task(i);
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(at_once, count))
    others.push_back(std::async(std::launch::async | std::launch::deferred, work));
  work();
  for (std::future<void>& other : others) other.get();
}

}  // namespace fw
