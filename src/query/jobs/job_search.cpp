#include "query/jobs/job_search.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "core/base/case_fold.h"
#include "core/base/text.h"
#include "core/job/slurm_array.h"
#include "core/limits/cluster.h"
#include "query/jobs/job_list.h"
#include "query/jobs/job_reader.h"
#include "store/folder/folder_store.h"

namespace fw {
namespace {

bool has_words(const Job& job, const std::vector<std::string_view>& wanted) {
  if (wanted.empty()) return true;
  const std::string text =
      case_folded(join({job.name, job.id, job.user, join(job.scheduler_ids, " "),
                        join({job.other_names.begin(), job.other_names.end()}, " "),
                        join({job.tags.begin(), job.tags.end()}, " "), std::string(job_state_name(job.state)),
                        job.summary ? job.summary->verdict + " " + job.summary->cause : ""},
                       " "));
  return std::ranges::all_of(wanted, [&](std::string_view word) {
    // "lr=0.1", as the list shows it, also finds "--lr 0.1".
    return contains(text, word) ||
           (contains(word, "=") && contains(case_folded(replace_all(job.command, " ", "=")), word));
  });
}

bool ran_on_any(const Job& job, const std::vector<std::string>& nodes) {
  return nodes.empty() ||
         (job.summary && std::ranges::find_first_of(job.summary->nodes, nodes) != job.summary->nodes.end());
}

std::vector<const Job*> matching(std::vector<const Job*> jobs, const JobSearch& search) {
  const std::string text = case_folded(search.words);
  const auto wanted = words(text);
  std::erase_if(jobs, [&](const Job* job) {
    return !search.filter.matches(*job) || !ran_on_any(*job, search.nodes) || !has_words(*job, wanted);
  });
  return jobs;
}

std::vector<const Job*> addresses_of(const std::vector<Job>& jobs) {
  std::vector<const Job*> addresses;
  addresses.reserve(jobs.size());
  for (const Job& job : jobs) addresses.push_back(&job);
  return addresses;
}

std::vector<CommandArguments> arguments_of(std::span<const Job* const> jobs) {
  std::vector<std::string_view> commands;
  commands.reserve(jobs.size());
  for (const Job* job : jobs) commands.push_back(job->command);
  return differing_arguments(commands);
}

bool is_folded(const JobSearch& search) { return search.folds_arrays && search.order.is_newest_first(); }

// The page that starts at `first`.
FoundJobs page_of(std::span<const Job* const> rows, std::size_t first, const JobArrays& arrays,
                  const JobSearch& search) {
  // The best run alone still shows what sets it apart from those that it beat.
  constexpr std::size_t kPeers = 50;
  const std::size_t end = first + std::min(search.page.limit, rows.size() - first),
                    first_peer = first - std::min(first, kPeers - std::min(kPeers, rows.size() - first)),
                    last_peer = std::min(rows.size(), std::max(end, first + kPeers));
  auto arguments = arguments_of(rows.subspan(first_peer, last_peer - first_peer));
  FoundJobs found;
  found.is_folded = is_folded(search);
  std::set<ArrayKey> seen;
  for (std::size_t i = first; i < end; ++i) {
    found.jobs.push_back(*rows[i]);
    found.arguments.push_back(std::move(arguments[i - first_peer]));
    if (!seen.insert(ArrayKey::of(*rows[i])).second) continue;
    if (auto array = arrays.sum_up(*rows[i], found.arguments.back()))
      found.arrays.push_back(std::move(*array));
  }
  return found;
}

// An array's other tasks may lie on any page.
Result<JobPage> tasks_of_arrays_in(std::span<const Job> jobs, std::set<std::string>& known, Store& store,
                                   JobFilter filter) {
  filter.arrays.clear();
  for (const Job& job : jobs) {
    if (!slurm_array_of(job).empty() && known.insert(slurm_array_of(job)).second)
      filter.arrays.insert(slurm_array_of(job));
  }
  return filter.arrays.empty() ? JobPage() : all_jobs(store, filter);
}

Result<FoundJobs> newest_in(Store& store, const JobSearch& search, const Rules& rules) {
  JobReader reader{store, {.next = search.page.after}};
  std::vector<Job>& jobs = reader.read.jobs;
  std::vector<Job> tasks;
  std::vector<std::string> unsummarised;
  std::set<std::string> known_arrays;
  const std::size_t wanted = search.page.limit;
  for (std::size_t size = wanted;; size = std::min<std::size_t>(2 * size, limit::kUnrecordedJobs.most)) {
    const std::size_t first = jobs.size();
    if (auto read = reader.read_page(search.filter, size); !read) return read.error();
    const auto page = std::span(jobs).subspan(first);
    std::ranges::move(add_summaries(store, page, rules), std::back_inserter(unsummarised));
    auto more = tasks_of_arrays_in(page, known_arrays, store, search.filter);
    if (!more) return more.error();
    std::ranges::move(add_summaries(store, more->jobs, rules), std::back_inserter(unsummarised));
    std::ranges::move(more->jobs, std::back_inserter(tasks));

    const JobArrays arrays(matching(addresses_of(tasks), search));
    auto rows = matching(addresses_of(jobs), search);
    if (is_folded(search)) arrays.fold(rows);
    const bool ends_at_a_limit = reader.was_cut_short && rows.size() == jobs.size();
    if (rows.size() < wanted && !reader.read.next.empty() && !ends_at_a_limit) continue;
    FoundJobs found = page_of(rows, 0, arrays, search);
    found.next = rows.size() > wanted ? cursor_of(found.jobs.back()) : reader.read.next;
    found.problems = std::move(reader.read.problems);
    std::ranges::move(unsummarised, std::back_inserter(found.problems));
    return found;
  }
}

}  // namespace

Result<CountedJobs> search_jobs(std::vector<const Job*> jobs, const JobSearch& search) {
  const auto skipped = search.page.after.empty() ? 0 : parse_integer(search.page.after);
  if (!(skipped >= 0)) return misuse("{} is no cursor of an earlier page", quoted_excerpt(search.page.after));
  std::vector<const Job*> rows = matching(std::move(jobs), search);
  if (auto sorted = sort_jobs(rows, search.order); !sorted) return sorted.error();
  FoundTotals totals{.jobs = std::ssize(rows)};
  for (const Job* job : rows) totals.gpu_hours += job->summary ? job->summary->gpu_hours.value_or(0) : 0;
  const JobArrays arrays(rows);
  if (is_folded(search)) arrays.fold(rows);
  totals.rows = std::ssize(rows);
  const std::size_t first = std::min<std::size_t>(*skipped, rows.size());
  CountedJobs found{page_of(rows, first, arrays, search), totals};
  if (const std::size_t end = first + found.jobs.size(); end < rows.size()) found.next = std::to_string(end);
  return found;
}

Result<FoundJobs> search_store(Store& store, const JobSearch& search, const Rules& rules) {
  if (search.order.is_newest_first()) return newest_in(store, search, rules);
  auto all = all_jobs(store, search.filter);
  if (!all) return all.error();
  std::ranges::move(add_summaries(store, all->jobs, rules), std::back_inserter(all->problems));
  auto found = search_jobs(addresses_of(all->jobs), search);
  if (!found) return found.error();
  found->problems = std::move(all->problems);
  return FoundJobs(std::move(*found));
}

FoundJobs as_listed(std::vector<Job> jobs) {
  FoundJobs listed;
  listed.arguments = arguments_of(addresses_of(jobs));
  listed.jobs = std::move(jobs);
  return listed;
}

}  // namespace fw
