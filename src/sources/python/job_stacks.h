#pragma once

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "sources/python/job_process.h"
#include "sources/python/process_finder.h"
#include "sources/python/stack_options.h"
#include "sources/python/stack_reading.h"
#include "sources/python/turns.h"

namespace fw {

// Follows one job's processes, and in each round samples those whose turn it is. Any of its calls may block.
class JobStacks {
 public:
  // With a `refusal`, no memory is opened.
  JobStacks(StackTally& tally, OpenMemory open, std::optional<std::string> refusal);

  void follow(ProcessScope scope) { finder_.follow(std::move(scope)); }
  void sample_round();

  std::size_t processes() const { return processes_.size(); }
  bool has_python() const { return has_python_; }
  bool has_sampled() const { return has_sampled_; }
  // Why some process could not be read.
  const std::optional<std::string>& problem() const { return problem_; }
  // Nothing more can be read of this job.
  bool has_given_up() const { return has_given_up_; }
  const ExitWatch& exits() const { return exits_; }

 private:
  const JobProcess* find(pid_t pid) const;
  void admit_new(Millis now);
  void look_at(JobProcess& process, Millis now);
  void forget_python(JobProcess& process, Millis now);
  void survey(Millis now);
  bool open_reader(JobProcess& process);
  void sample(JobProcess& process, bool with_threads);
  void take_turns();

  StackTally& tally_;
  OpenMemory open_;
  std::optional<std::string> refusal_, problem_;
  ProcessFinder finder_;
  ExitWatch exits_;
  StackReading reading_;
  std::shared_ptr<CodeCache> cache_;
  std::vector<std::unique_ptr<JobProcess>> processes_;  // In order of start.
  std::map<pid_t, JobProcess*> by_pid_;
  Turns turns_;
  std::minstd_rand random_;
  std::optional<Millis> last_round_, last_survey_;
  int refusals_ = 0;
  bool has_python_ = false, has_sampled_ = false, has_given_up_ = false;
};

}  // namespace fw
