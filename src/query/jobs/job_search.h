#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "query/jobs/job_arrays.h"
#include "query/jobs/job_order.h"
#include "store/store.h"

namespace fw {

struct Rules;

// What `list` and the page's list ask for.
struct JobSearch {
  JobFilter filter;
  std::vector<std::string> nodes;  // Any of them.
  std::string
      words;  // Each must be in the name, an id, a tag, the user, the state, the verdict or the cause.
  JobOrder order;
  Page page;
  bool folds_arrays = false;  // Only while the newest come first: a ranking is of tasks.
};

struct FoundJobs : JobPage {
  std::vector<CommandArguments> arguments;  // For each job, those that differ between the runs.
  std::vector<JobArray> arrays;
  bool is_folded = false;  // Then one job stands for each of them.
};

struct FoundTotals {
  std::int64_t jobs = 0, rows = 0;
  double gpu_hours = 0;
};

struct CountedJobs : FoundJobs {
  FoundTotals totals;  // Of all pages.
};

// Over jobs that have their summaries, the newest first.
Result<CountedJobs> search_jobs(std::vector<const Job*> jobs, const JobSearch& search);
// It reads every job only to sort them.
Result<FoundJobs> search_store(Store& store, const JobSearch& search, const Rules& rules);
// These and no others, in this order.
FoundJobs as_listed(std::vector<Job> jobs);

}  // namespace fw
