#pragma once

#include <string>

#include "core/job/command_arguments.h"
#include "core/job/job.h"

// How one job of many is told from the others.
namespace fw {

// What people would type for it: "5_3" for a task of an array, and a log's path.
std::string id_to_type(const Job& job);
// "lr=0.1 batch=64", with only the end of a long value.
std::string arguments_text(const CommandArguments& arguments);
// "5_3 (lr=0.1)", or with its name where no argument differs.
std::string job_label(const Job& job, const CommandArguments& arguments);

}  // namespace fw
