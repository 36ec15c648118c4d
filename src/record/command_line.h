#pragma once

#include <string>
#include <vector>

// What a command's words say of the job.
namespace fw {

// As a shell would take it, with passwords, tokens and keys replaced by ***.
std::string masked_command(const std::vector<std::string>& command);

// The script rather than its interpreter: "train.py" for "torchrun --nproc-per-node 4 train.py".
std::string default_job_name(const std::vector<std::string>& command);

// One of job_kind.
std::string guess_job_kind(const std::vector<std::string>& command);

}  // namespace fw
