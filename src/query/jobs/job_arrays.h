#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/job/command_arguments.h"
#include "core/job/job.h"

namespace fw {

// Each cluster counts its own ids, and may use them again for someone else.
struct ArrayKey {
  std::string id, cluster, user;

  static ArrayKey of(const Job& job);
  auto operator<=>(const ArrayKey&) const = default;
};

struct ArrayTask {
  std::string id, slurm_id;
};

// The tasks of a Slurm array, taken together.
struct JobArray : ArrayKey {
  std::vector<ArrayTask> tasks;  // By their numbers.
  std::map<JobState, std::int64_t> states;
  TimeRange time{kForever, -kForever};
  std::optional<double> gpu_hours;
  std::string cause;  // Where all have the same.
  // Those that set it apart from other jobs, and with the value "…" those that its tasks differ in.
  CommandArguments arguments;
};

// Finds the arrays that have several tasks among some jobs, which must outlive it.
class JobArrays {
 public:
  explicit JobArrays(const std::vector<const Job*>& jobs);

  // Leaves of each array only its newest task, which stands for it.
  void fold(std::vector<const Job*>& jobs) const;
  // The array of a task that is listed with these arguments.
  std::optional<JobArray> sum_up(const Job& task, CommandArguments arguments) const;

 private:
  const std::vector<const Job*>* tasks_beside(const Job& job) const;

  std::map<ArrayKey, std::vector<const Job*>> tasks_;  // The newest first.
};

}  // namespace fw
