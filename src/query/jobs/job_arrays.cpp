#include "query/jobs/job_arrays.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

#include "core/base/text.h"
#include "core/job/slurm_array.h"

namespace fw {
namespace {

void mark_varied(const std::vector<const Job*>& tasks, CommandArguments& shown) {
  std::vector<std::string_view> commands;
  commands.reserve(tasks.size());
  for (const Job* task : tasks) commands.push_back(task->command);
  for (const CommandArguments& of_task : differing_arguments(commands)) {
    for (const CommandArgument& varied : of_task) {
      const auto known = std::ranges::find(shown, varied.name, &CommandArgument::name);
      (known == shown.end() ? shown.emplace_back() : *known) = {varied.name, "…"};
    }
  }
}

}  // namespace

ArrayKey ArrayKey::of(const Job& job) { return {slurm_array_of(job), job.cluster, job.user}; }

JobArrays::JobArrays(const std::vector<const Job*>& jobs) {
  for (const Job* job : jobs) {
    if (slurm_array_of(*job).empty()) continue;
    std::vector<const Job*>& tasks = tasks_[ArrayKey::of(*job)];
    tasks.push_back(job);
    if (std::tie(job->created, job->id) > std::tie(tasks[0]->created, tasks[0]->id))
      std::swap(tasks.front(), tasks.back());
  }
}

const std::vector<const Job*>* JobArrays::tasks_beside(const Job& job) const {
  if (slurm_array_of(job).empty()) return nullptr;
  const auto found = tasks_.find(ArrayKey::of(job));
  return found == tasks_.end() || found->second.size() < 2 ? nullptr : &found->second;
}

void JobArrays::fold(std::vector<const Job*>& jobs) const {
  std::erase_if(jobs, [&](const Job* job) {
    const auto* tasks = tasks_beside(*job);
    return tasks && tasks->front()->id != job->id;
  });
}

std::optional<JobArray> JobArrays::sum_up(const Job& task, CommandArguments arguments) const {
  const auto* tasks = tasks_beside(task);
  if (!tasks) return std::nullopt;
  JobArray array{ArrayKey::of(task)};
  std::set<std::string> causes;
  for (const Job* one : *tasks) {
    array.tasks.push_back({one->id, one->scheduler_ids.back()});
    ++array.states[one->state];
    if (one->dated)
      array.time = {std::min(array.time.start, one->start), std::max(array.time.end, one->ending.time)};
    causes.insert(one->summary ? one->summary->cause : "");
    if (one->summary && one->summary->gpus > 0 && one->summary->gpu_hours)
      array.gpu_hours = array.gpu_hours.value_or(0) + *one->summary->gpu_hours;
  }
  std::ranges::sort(array.tasks, natural_less, &ArrayTask::slurm_id);
  if (causes.size() == 1) array.cause = *causes.begin();
  array.arguments = std::move(arguments);
  mark_varied(*tasks, array.arguments);
  return array;
}

}  // namespace fw
