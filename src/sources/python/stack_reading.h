#pragma once

#include <vector>

#include "sources/python/job_process.h"
#include "sources/python/stack_tally.h"

namespace fw {

// One sample of one process: its stacks, its threads' states, and what they show of its part in the job.
class StackReading {
 public:
  explicit StackReading(StackTally& tally) : tally_(tally) {}

  // `python` has a reader, and `stat` is fresh.
  PythonStatus sample(pid_t pid, PythonRun& python, const TaskStat& stat, bool with_threads);

 private:
  void add_other_threads(pid_t pid, PythonRun& python, const TaskStat& stat, Millis now);

  StackTally& tally_;
  std::vector<PythonThread> threads_;
};

}  // namespace fw
