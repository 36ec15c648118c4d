#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "os/files/kernel_file.h"
#include "sources/watched_job.h"

namespace fw {

// Where a job's processes are: under some roots, in a cgroup, or both.
struct ProcessScope {
  std::vector<TreeRoot> roots;
  std::string cgroup;
  std::optional<uid_t> user;  // If given, no other user's memory is read.
};

// Finds a job's new processes many times a second. The kernel hands out ids in order, so it looks only at
// those since the last one, and at nothing if that has not changed.
class ProcessFinder {
 public:
  struct Found {
    std::vector<pid_t> members;    // Of the job. They may be known already.
    std::vector<pid_t> newcomers;  // New on the machine, and the job's only if their parent is. Threads too.
  };

  void follow(ProcessScope scope);
  const ProcessScope& scope() const { return scope_; }
  Found look(Millis now);
  // One that it gave could not be looked at.
  void list_again() { owes_listing_ = true; }
  // Whether a new child of a root, which is no member itself, is the job's.
  bool is_under_root(pid_t pid, pid_t parent) const;

 private:
  std::vector<pid_t> list_all() const;

  ProcessScope scope_;
  KernelFile last_id_file_{"/proc/sys/kernel/ns_last_pid"};
  std::optional<pid_t> last_id_;
  std::vector<pid_t> unseen_;  // An id is handed out a moment before its process shows.
  Millis last_listing_ = -kForever;
  bool owes_listing_ = true;
};

}  // namespace fw
