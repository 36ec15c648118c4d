#include "query/jobs/job_reader.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "core/limits/cluster.h"

namespace fw {

Result<void> JobReader::read_page(const JobFilter& filter, std::size_t size) {
  if (was_cut_short) read.problems.pop_back();
  auto page = store.jobs(filter, {size, read.next});
  if (!page) return page.error();
  was_cut_short = !page->next.empty() && page->jobs.size() < size && !page->problems.empty();
  read.next = page->next;
  std::ranges::move(page->jobs, std::back_inserter(read.jobs));
  // A job that cannot be read is met again on every page.
  std::erase_if(read.problems,
                [&](const std::string& known) { return std::ranges::count(page->problems, known) > 0; });
  std::ranges::move(page->problems, std::back_inserter(read.problems));
  return {};
}

Result<JobPage> all_jobs(Store& store, const JobFilter& filter) {
  JobReader reader{store};
  do {
    if (auto read = reader.read_page(filter, limit::kUnrecordedJobs.most); !read) return read.error();
  } while (!reader.read.next.empty());
  return std::move(reader.read);
}

}  // namespace fw
