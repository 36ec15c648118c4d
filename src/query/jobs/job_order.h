#pragma once

#include <string>
#include <vector>

#include "core/base/result.h"
#include "core/job/job.h"

namespace fw {

struct JobOrder {
  std::string key = "created";  // A key of the list's JSON, an argument or a site's column.
  bool is_ascending = false;

  bool is_newest_first() const { return key == "created" && !is_ascending; }
};

// Jobs without a value come last, in either direction. Equal ones stay as they were.
Result<void> sort_jobs(std::vector<const Job*>& jobs, const JobOrder& order);

}  // namespace fw
