#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "core/base/time.h"
#include "os/files/kernel_file.h"

namespace fw {

// A process's threads, as the kernel knows them. It may have hundreds, so they are listed only when asked
// for, and less often each time.
class ThreadTable {
 public:
  explicit ThreadTable(pid_t pid) : pid_(pid) {}

  // `count` is how many there are now.
  void refresh(int count, Millis now);

  bool is_in_group() const { return is_in_group_; }
  // On a GPU, PyTorch runs the backward pass in threads of its own, while the caller sleeps.
  bool autograd_runs();
  // By the id that the process knows it by, which in a container is not ours. Its letter in `ps`.
  std::optional<char> state_of(pid_t own_id);

 private:
  std::optional<char> state_by_our_id(pid_t id);

  pid_t pid_;
  int count_ = 0;
  Millis next_listing_ = 0, patience_ = 100;
  bool is_settled_ = false, is_in_group_ = false;
  std::vector<pid_t> autograd_;
  std::map<pid_t, pid_t> our_ids_;
  std::map<pid_t, KernelFile> stats_;
};

}  // namespace fw
