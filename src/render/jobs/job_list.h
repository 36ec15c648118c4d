#pragma once

#include <string>

#include "query/jobs/job_list.h"
#include "query/jobs/job_search.h"
#include "render/sheet/answer.h"

namespace fw {

// A row for each job, for JSON and CSV.
Sheet listed_jobs_sheet(const FoundJobs& found);

Answer job_list_answer(const FoundJobs& found, const Terminal& terminal, std::string_view sort_key);
std::string found_jobs_json(const CountedJobs& found);
// What `report` says of an array.
std::string array_text(const FoundJobs& tasks, const Terminal& terminal);

// `source` is the job as it was read. A bundle's losses are its recorder's, and not the import's.
Answer import_answer(const Job& stored, const Job& source, bool is_bundle);

}  // namespace fw
