#include "os/net/lanes.h"

#include <utility>

namespace fw {

void Lanes::add(const std::string& name, Task task) {
  const std::lock_guard lock(mutex_);
  Lane& lane = lanes_[name];
  lane.waiting.push_back(std::move(task));
  start_next(lane);
}

void Lanes::start_next(Lane& lane) {
  if (lane.waiting.empty() || lane.running == width_) return;
  ++lane.running;
  start_([this, &lane, task = std::move(lane.waiting.front())] {
    task();
    const std::lock_guard lock(mutex_);
    --lane.running;
    start_next(lane);
  });
  lane.waiting.pop_front();
}

}  // namespace fw
