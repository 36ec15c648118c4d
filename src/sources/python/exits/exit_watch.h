#pragma once

#include <sys/types.h>

#include <optional>
#include <set>

#include "core/job/program_error.h"
#include "sources/python/interpreter/python_process.h"
#include "sources/python/roles/roles.h"

namespace fw {

// A rank or a launcher. A helper's failure is its parent's business.
bool can_end_job(const JobMember& member);

// Learns how a job's ranks and launchers end, without their output.
class ExitWatch {
 public:
  // After each reading of a process's main thread. `outermost` is null if that has no frame.
  void look(pid_t pid, const JobMember& member, PythonProcess& process, const CodeFrame* outermost);
  // It has ended, or runs Python no more.
  void forget(pid_t pid, const JobMember& member);
  // A rank has just ended, and its launcher's word on that can be read only for a moment.
  bool is_urgent() const;

  const std::optional<ProgramError>& cause() const { return cause_; }

 private:
  void note_end();
  void add(const JobMember& member, ProgramError error);

  std::set<pid_t> told_;
  // Since boot.
  std::optional<Millis> first_end_, last_end_;
  Millis first_error_ = 0;
  bool has_several_ranks_ = false;
  std::optional<ProgramError> cause_;
};

}  // namespace fw
