#pragma once

#include <string>

#include "core/job/job.h"

namespace fw {

// "5" for the task 5_3. Empty for a job that is no task of a Slurm array.
inline std::string slurm_array_of(const JobFacts& job) {
  if (job.scheduler != "slurm" || job.scheduler_ids.empty()) return "";
  const std::string& typed = job.scheduler_ids.back();
  const std::size_t mark = typed.find('_');
  return mark == std::string::npos ? "" : typed.substr(0, mark);
}

}  // namespace fw
