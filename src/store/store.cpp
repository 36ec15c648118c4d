#include "store/store.h"

#include <algorithm>

#include "core/base/case_fold.h"
#include "core/base/text.h"
#include "core/job/slurm_array.h"

namespace fw {

bool JobFilter::matches(const Job& job) const {
  const auto holds = [](const auto& list, const auto& item) {
    return std::find(list.begin(), list.end(), item) != list.end();
  };
  const auto is_named = [&](const std::string& text) {
    return (name.empty() || text == name) &&
           (name_part.empty() || contains(case_folded(text), case_folded(name_part)));
  };
  const TimeRange active = job.dated ? job.lifetime() : TimeRange{job.created, job.created};
  return job.id.starts_with(id_prefix) && (scheduler_id.empty() || holds(job.scheduler_ids, scheduler_id)) &&
         (is_named(job.name) || std::any_of(job.other_names.begin(), job.other_names.end(), is_named)) &&
         (user.empty() || job.user == user) && (states.empty() || holds(states, job.state)) &&
         range.meets(active) && (account.empty() || job.account == account) &&
         std::ranges::includes(job.tags, tags) && (arrays.empty() || arrays.contains(slurm_array_of(job)));
}

Result<std::set<std::string>> Store::series_keys(const Job& job) {
  std::set<std::string> keys;
  const auto read = series(job, {}, [&](const Subject& subject) {
    for (const Series& one : subject.series) keys.insert(one.info.key);
  });
  return read ? Result(std::move(keys)) : read.error();
}

}  // namespace fw
