#pragma once

#include <vector>

#include "sources/python/exits/exit_watch.h"
#include "sources/python/job_process.h"
#include "sources/python/stack_tally.h"

namespace fw {

// One sample of one process: its stacks, its threads' states, and what they show of its part in the job.
class StackReading {
 public:
  StackReading(StackTally& tally, ExitWatch& exits) : tally_(tally), exits_(exits) {}

  // `python` has a reader, and `stat` is fresh.
  PythonStatus sample(pid_t pid, PythonRun& python, const TaskStat& stat, bool with_threads);
  // A sample could not be taken. After a few in a row, the last good one stands for none of their time.
  void miss(pid_t pid, PythonRun& python, Millis now);

 private:
  void add_other_threads(pid_t pid, PythonRun& python, const TaskStat& stat, Millis now);

  StackTally& tally_;
  ExitWatch& exits_;
  std::vector<PythonThread> threads_;
};

}  // namespace fw
