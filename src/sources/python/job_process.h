#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "os/files/kernel_file.h"
#include "sources/python/interpreter/python_process.h"
#include "sources/python/roles/roles.h"
#include "sources/python/task_stat.h"
#include "sources/python/thread_table.h"

namespace fw {

// A process while it runs Python.
struct PythonRun {
  PythonRun(pid_t pid, std::shared_ptr<const PythonProgram> found, std::shared_ptr<JobMember> known_as);

  std::shared_ptr<const PythonProgram> program;
  std::shared_ptr<JobMember> member;
  std::optional<PythonProcess> reader;  // Opened for its first sample: many workers never have one.
  bool keeps_reader = true;             // Otherwise descriptors are scarce, and it is opened for each sample.
  bool is_unreadable = false;           // For good.
  bool has_entered = false, is_stopped = false, is_awaited = false;
  ThreadTable threads;
  KernelFile schedstat;
  std::string times_at_sample;  // That file, just before a sample that found it asleep.
  char state_at_sample = 0;
  bool can_repeat = false;  // That sample holds for as long as the thread does not run.

  // It is sampled when these reach 1.
  double turn = 0, turn_of_threads = 0;
  std::optional<RankAndRole> sampled_as;
  Millis unsampled_since = 0;
  std::optional<Millis> threads_sampled;
  int misses = 0;  // Samples in a row that could not be taken.
  Millis first_miss = 0;
};

// Any process of the job. It can become Python, or cease to be, by `exec`.
struct JobProcess {
  pid_t pid = 0, parent = 0;
  std::uint64_t start_ticks = 0;
  KernelFile stat;
  std::optional<ProgramImage> image;  // Empty until it has been looked at.
  Millis image_found = 0, last_look = 0, next_search = 0;
  bool is_gone = false;

  std::shared_ptr<JobMember> above;  // The nearest Python process.
  std::unique_ptr<PythonRun> python;
};

// Looks at a process that is not known to run Python, and gives it a PythonRun if it now does. `parent` may
// be null.
void look_for_python(JobProcess& process, const TaskStat& stat, const JobProcess* parent, Millis now);

}  // namespace fw
