#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/store.h"

namespace fw {

// The job that `reference` names: "last", an id, a scheduler's id, a name (its newest job), or the
// start of just one id, tried in that order. Empty when there is none. The id of a Slurm array names all its
// tasks.
Result<std::vector<Job>> find_jobs(Store& store, const std::string& reference);
// The same, where an array is an error.
Result<std::optional<Job>> find_job(Store& store, const std::string& reference);
Error name_one_task(const Job& first, std::size_t tasks);

// Says that there is no such job, and suggests one.
Error no_such_job(Store& store, const std::string& reference);

}  // namespace fw
