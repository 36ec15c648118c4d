#pragma once

#include <functional>
#include <thread>

namespace fw {

// Keeps the memory that one answer frees for the next, and hands it back to the kernel every few seconds.
// Make it before any other thread.
class HeapKeeper {
 public:
  // `drop_stale` frees what is cached and of no more use.
  explicit HeapKeeper(std::function<void()> drop_stale);

 private:
  std::jthread thread_;
};

}  // namespace fw
