#pragma once

#include <cstddef>

#include "store/store.h"

namespace fw {

// Gathers a store's jobs page by page, past the limits that it puts on one page.
struct JobReader {
  Store& store;
  JobPage read;  // Its `next` is where the next page begins.
  // The store ended the last page before it was full, and the last problem says so.
  bool was_cut_short = false;

  Result<void> read_page(const JobFilter& filter, std::size_t size);
};

Result<JobPage> all_jobs(Store& store, const JobFilter& filter);

}  // namespace fw
