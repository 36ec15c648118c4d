#include "record/task_threads.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace fw {

struct TaskThreads::State {
  struct Sleeper {
    std::condition_variable called;
    bool is_called = false;
  };

  std::mutex mutex;
  std::deque<std::function<void()>> waiting;
  std::vector<std::shared_ptr<Sleeper>> sleepers;  // The last has the warmest stack.
  bool is_closed = false;

  void serve() {
    const auto self = std::make_shared<Sleeper>();
    std::unique_lock lock(mutex);
    while (!waiting.empty() || !is_closed) {
      if (waiting.empty()) {
        self->is_called = false;
        sleepers.push_back(self);
        self->called.wait(lock, [&] { return self->is_called || is_closed; });
        continue;
      }
      std::function<void()> task = std::move(waiting.front());
      waiting.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
    }
  }
};

TaskThreads::TaskThreads() : state_(std::make_shared<State>()) {}

TaskThreads::~TaskThreads() {
  const std::lock_guard lock(state_->mutex);
  state_->is_closed = true;
  for (const auto& sleeper : state_->sleepers) sleeper->called.notify_one();
}

void TaskThreads::add(std::function<void()> task) {
  const std::lock_guard lock(state_->mutex);
  state_->waiting.push_back(std::move(task));
}

void TaskThreads::wake(std::size_t most) {
  std::unique_lock lock(state_->mutex);
  std::size_t wanted = std::min(most, state_->waiting.size());
  std::vector<std::shared_ptr<State::Sleeper>> called;
  for (; wanted > 0 && !state_->sleepers.empty(); --wanted) {
    called.push_back(std::move(state_->sleepers.back()));
    state_->sleepers.pop_back();
    called.back()->is_called = true;
  }
  lock.unlock();  // A thread that is woken under the lock only goes back to sleep on it.
  for (const auto& sleeper : called) sleeper->called.notify_one();
  try {
    for (; wanted > 0; --wanted) std::thread([state = state_] { state->serve(); }).detach();
  } catch (const std::system_error&) {
    return;  // At a limit on threads, the tasks wait.
  }
}

}  // namespace fw
