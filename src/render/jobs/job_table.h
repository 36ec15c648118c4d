#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "query/jobs/job_search.h"
#include "render/sheet/terminal.h"

namespace fw {

// Jobs as people see them, within the terminal's width. The column of `sort_key` always has room.
std::string job_table(const FoundJobs& found, const Terminal& terminal, std::string_view sort_key = "");

// "9 succeeded, 1 failed".
std::string states_text(const std::map<JobState, std::int64_t>& states);

}  // namespace fw
