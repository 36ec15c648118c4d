#include "query/jobs/job_labels.h"

#include <string_view>
#include <vector>

#include "core/base/text.h"
#include "core/job/slurm_array.h"

namespace fw {
namespace {

// Paths differ at their ends.
std::string end_of_value(std::string_view value) {
  constexpr std::size_t kShownBytes = 24;
  if (value.size() <= kShownBytes) return std::string(value);
  value.remove_prefix(value.size() - kShownBytes + 1);
  take_run(value, [](char c) { return (c & 0xc0) == 0x80; });  // The rest of a character.
  return std::string("…").append(value);
}

}  // namespace

std::string id_to_type(const Job& job) {
  if (job.from_log && job.user.empty()) return end_of_value(job.id);
  // With --id, several jobs may have been recorded in one task.
  const bool is_whole_task =
      !slurm_array_of(job).empty() && job.id == slurm_job_id(job.cluster, job.scheduler_ids[0]);
  return is_whole_task ? job.scheduler_ids.back() : job.id;
}

std::string arguments_text(const CommandArguments& arguments) {
  std::vector<std::string> pieces;
  pieces.reserve(arguments.size());
  for (const CommandArgument& one : arguments)
    pieces.push_back((one.is_positional ? "" : one.name + "=") + end_of_value(one.value));
  return printable(join(pieces, " "));
}

std::string job_label(const Job& job, const CommandArguments& arguments) {
  const std::string id = id_to_type(job), more = arguments.empty() ? job.name : arguments_text(arguments);
  return printable(more == id ? id : id + " (" + more + ")");
}

}  // namespace fw
