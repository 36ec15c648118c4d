#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/options/job_options.h"

// What the commands that take many jobs have in common.
namespace fw {

// Masked like a command, both to store them and to look for them.
std::set<std::string> tags_in(const Arguments& arguments);

Option tagged_jobs_option();
// The jobs that --tag asks for, the oldest first. None without it.
Result<std::vector<OpenJob>> open_tagged_jobs(const Context& context);

// Sentences are kept narrow enough to read, and a table may take all that there is.
Terminal terminal_for_tables(const Context& context);

}  // namespace fw
