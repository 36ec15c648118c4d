#include "query/jobs/find_job.h"

#include <algorithm>
#include <string_view>

#include "core/base/text.h"
#include "core/job/slurm_array.h"
#include "core/limits/cluster.h"
#include "core/metrics/catalogue.h"
#include "query/jobs/job_arrays.h"
#include "query/jobs/job_labels.h"
#include "query/jobs/job_reader.h"

namespace fw {
namespace {

constexpr std::size_t kSuggestedFrom = 200;

using Found = Result<std::vector<Job>>;

Found newest(Store& store, const JobFilter& filter) {
  auto page = store.jobs(filter, {.limit = 1});
  return page ? Found(std::move(page->jobs)) : page.error();
}

// Slurm gives an array's own id to the task that starts last, which may not be there yet.
Found by_scheduler_id(Store& store, const std::string& id) {
  auto found = newest(store, {.scheduler_id = id});
  if (!found || !parse_integer(id) || (!found->empty() && slurm_array_of(found->front()) != id)) return found;
  auto read = all_jobs(store, {.arrays = {id}});
  if (!read) return read.error();
  std::vector<Job> tasks = std::move(read->jobs);
  if (tasks.empty()) return found;
  std::erase_if(tasks,
                [latest = ArrayKey::of(tasks[0])](const Job& task) { return ArrayKey::of(task) != latest; });
  std::ranges::sort(tasks, natural_less,
                    [](const Job& task) -> std::string_view { return task.scheduler_ids.back(); });
  return tasks;
}

}  // namespace

Found find_jobs(Store& store, const std::string& reference) {
  if (reference == "last") return newest(store, {});
  if (reference.empty()) return misuse("a job's name cannot be empty");
  const auto by_prefix = store.jobs({.id_prefix = reference}, {.limit = limit::kIdCandidates.most + 1});
  if (!by_prefix) return by_prefix.error();
  for (const Job& job : by_prefix->jobs) {
    if (job.id == reference) return std::vector{job};
  }
  // "c-1" also starts the ids of thousands of later jobs.
  const bool has_too_many = by_prefix->jobs.size() > limit::kIdCandidates.most;
  if (const std::string number = reference.substr(reference.rfind('-') + 1);
      has_too_many && is_slurm_id(number)) {
    auto exact = newest(store, {.id_prefix = reference, .scheduler_id = number});
    if (!exact || (!exact->empty() && exact->front().id == reference)) return exact;
  }
  if (is_digit(reference[0])) {
    if (auto scheduled = by_scheduler_id(store, reference); !scheduled || !scheduled->empty())
      return scheduled;
  }
  if (auto named = newest(store, {.name = reference}); !named || !named->empty()) return named;
  const std::vector<Job>& jobs = by_prefix->jobs;
  if (has_too_many)
    return absent("{} fits {}. Give more of the id", quoted_excerpt(reference),
                  limit::kIdCandidates.refusal().message);
  if (jobs.size() > 1) {
    return absent("{} is the start of several ids, such as {} and {}. Give more of it",
                  quoted_excerpt(reference), printable(jobs[0].id), printable(jobs[1].id));
  }
  if (jobs.empty() && !by_prefix->problems.empty()) return Error{by_prefix->problems[0]};
  return jobs;
}

Result<std::optional<Job>> find_job(Store& store, const std::string& reference) {
  auto jobs = find_jobs(store, reference);
  if (!jobs) return jobs.error();
  if (jobs->size() > 1) return name_one_task(jobs->front(), jobs->size());
  return jobs->empty() ? std::optional<Job>() : std::move(jobs->front());
}

Error name_one_task(const Job& first, std::size_t tasks) {
  return misuse("{0} is an array of {1} tasks. Name one, such as {2}. 'flopwatch list {0}' shows them.",
                printable(slurm_array_of(first)), tasks, printable(id_to_type(first)));
}

Error no_such_job(Store& store, const std::string& reference) {
  const JobPage page = store.jobs({}, {.limit = kSuggestedFrom}).value_or({});
  if (reference == "last" && !page.problems.empty()) return {page.problems[0]};
  if (reference == "last")
    return fail("no job has been recorded yet. Try: flopwatch run -- COMMAND, or flopwatch report LOGFILE");
  if (find_metric(reference))
    return fail("{0} is a metric, not a job. get and plot take it as -m {0}", reference);
  std::vector<std::string> known = {"last"};
  for (const Job& job : page.jobs) known.insert(known.end(), {job.id, job.name});
  return fail("no job or file is called {}.{} 'flopwatch list' shows the jobs.", quoted_excerpt(reference),
              did_you_mean(reference, known));
}

}  // namespace fw
