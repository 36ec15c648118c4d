#pragma once

#include <string>
#include <string_view>
#include <vector>

// What a command's words say of the job.
namespace fw {

// As a shell would take it, with passwords, tokens and keys replaced by ***.
std::string masked_command(const std::vector<std::string>& command);

// Its words again, also of a text that was cut short.
std::vector<std::string> unquoted_words(std::string_view command);

// These two take what masked_command gave. That of an earlier release let more through.
std::string masked_again(std::string_view command);
// "torchrun train.py", for what leaves its owner's store.
std::string program_and_script(std::string_view command);

// The script rather than its interpreter: "train.py" for "torchrun --nproc-per-node 4 train.py".
std::string default_job_name(const std::vector<std::string>& command);

// One of job_kind.
std::string guess_job_kind(const std::vector<std::string>& command);

}  // namespace fw
