#include "query/jobs/job_search.h"

#include <algorithm>
#include <variant>

#include "core/base/text.h"

namespace fw {
namespace {

// Jobs without a value come last, in either order.
using SortKey = std::variant<std::monostate, double, std::string>;

SortKey figure(std::optional<double> value) { return value ? SortKey(*value) : SortKey(); }

using J = const Job&;
// clang-format off
constexpr std::pair<std::string_view, SortKey (*)(const Job&)> kSortKeys[] = {
    {"created", [](J job) { return figure(job.created); }},
    {"start", [](J job) { return job.dated ? figure(job.start) : SortKey(); }},
    {"name", [](J job) { return SortKey(lower(job.name)); }},
    {"user", [](J job) { return SortKey(job.user); }},
    {"state", [](J job) { return SortKey(std::string(job_state_name(job.state))); }},
    {"duration", [](J job) { return figure(job.lifetime().length()); }},
    {"verdict", [](J job) { return job.summary ? SortKey(job.summary->verdict) : SortKey(); }},
    {"gpus", [](J job) { return job.summary ? figure(job.summary->gpus) : SortKey(); }},
    {"gpu_utilization", [](J job) { return job.summary ? figure(job.summary->gpu_utilization) : SortKey(); }},
    {"gpu_hours", [](J job) { return job.summary ? figure(job.summary->gpu_hours) : SortKey(); }},
};
// clang-format on

bool has_words(const Job& job, const std::vector<std::string_view>& wanted) {
  if (wanted.empty()) return true;
  const std::string text =
      lower(join({job.name, job.id, job.user, join(job.scheduler_ids, " "),
                  join({job.other_names.begin(), job.other_names.end()}, " "),
                  std::string(job_state_name(job.state)), job.summary ? job.summary->verdict : ""},
                 " "));
  return std::ranges::all_of(wanted, [&](std::string_view word) { return contains(text, word); });
}

}  // namespace

Result<FoundJobs> search_jobs(std::vector<const Job*> jobs, const JobSearch& search) {
  const auto* key =
      std::ranges::find_if(kSortKeys, [&](const auto& entry) { return entry.first == search.sort; });
  if (key == std::end(kSortKeys)) return misuse("jobs cannot be sorted by {}", quoted_excerpt(search.sort));
  const auto skipped = search.page.after.empty() ? 0 : parse_integer(search.page.after);
  if (!(skipped >= 0)) return misuse("{} is no cursor of an earlier page", quoted_excerpt(search.page.after));

  const std::string text = lower(search.words);
  const auto wanted = words(text);
  std::erase_if(jobs,
                [&](const Job* job) { return !search.filter.matches(*job) || !has_words(*job, wanted); });
  std::vector<std::pair<SortKey, const Job*>> sorted;
  sorted.reserve(jobs.size());
  FoundJobs found{{}, std::ssize(jobs)};
  for (const Job* job : jobs) {
    sorted.emplace_back(key->second(*job), job);
    found.gpu_hours += job->summary ? job->summary->gpu_hours.value_or(0) : 0;
  }
  std::ranges::stable_sort(sorted, [&](const auto& a, const auto& b) {
    return search.is_ascending && a.first.index() == b.first.index() ? a.first < b.first : a.first > b.first;
  });
  std::size_t at = *skipped;
  for (; at < sorted.size() && found.jobs.size() < search.page.limit; ++at)
    found.jobs.push_back(*sorted[at].second);
  if (at < sorted.size()) found.next = std::to_string(at);
  return found;
}

}  // namespace fw
