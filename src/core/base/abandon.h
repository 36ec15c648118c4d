#pragma once

#include <stop_token>
#include <utility>

// Stopping long work that nobody waits for any more.
namespace fw {

// Thrown, since an Error would not do: callers go on without a part that cannot be read, and would then keep
// the rest as if it were the whole.
struct Abandoned {};

// While it lives, this thread's work ends with Abandoned once `asker` says stop.
class Abandonable {
 public:
  explicit Abandonable(std::stop_token asker) : outer_(std::exchange(current_, std::move(asker))) {}
  Abandonable(const Abandonable&) = delete;
  Abandonable& operator=(const Abandonable&) = delete;
  ~Abandonable() { current_ = std::move(outer_); }

  // For loops that can run long. Outside an Abandonable it does nothing.
  static void check() {
    if (current_.stop_requested()) throw Abandoned();
  }

 private:
  static inline thread_local std::stop_token current_;
  std::stop_token outer_;
};

}  // namespace fw
