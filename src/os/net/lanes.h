#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace fw {

// Queues of tasks, by name. Each runs a few of its own at a time, so a task waits only for those of its lane.
// Any thread may use it.
class Lanes {
 public:
  using Task = std::function<void()>;

  // `start` hands a task to another thread.
  Lanes(std::size_t width, std::function<void(Task)> start) : width_(width), start_(std::move(start)) {}

  void add(const std::string& name, Task task);

 private:
  struct Lane {
    std::size_t running = 0;
    std::deque<Task> waiting;
  };

  void start_next(Lane& lane);

  std::size_t width_;
  std::function<void(Task)> start_;
  std::mutex mutex_;
  std::map<std::string, Lane> lanes_;
};

}  // namespace fw
