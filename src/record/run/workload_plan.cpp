#include "record/run/workload_plan.h"

#include <unistd.h>

#include "core/base/text.h"
#include "os/files/files.h"
#include "os/files/leftovers.h"

namespace fw {
namespace {

constexpr std::string_view kOurs = "flopwatch-steps-";
// The Python helper knows both names, and finds this link beside the step file.
constexpr std::string_view kFolderLink = "flopwatch-job-";

std::string temporary_folder(const RunPlan& plan) {
  const std::string folder = plan.options.environment.text("TMPDIR");
  return folder.starts_with('/') ? folder : "/tmp";
}

// Gives whether the stream goes to a file.
bool add_output_file(const std::string& process, int stream, std::vector<GrowingFile>& logs) {
  const std::string link = fmt::format("/proc/{}/fd/{}", process, stream);
  const bool is_file = file_status(link).value_or(FileStatus{}).is_regular;
  if (is_file) logs.push_back(GrowingFile(link_target(link)).skip_to_end());
  return is_file;
}

std::string link_beside(const std::string& step_file) {
  return fmt::format("{}/{}{}", folder_of(step_file), kFolderLink, base_name(step_file).substr(kOurs.size()));
}

void add_step_file(RunPlan& plan) {
  WatchedJob& job = plan.job;
  // One that the user names may be shared by all ranks. That of another flopwatch is left to it.
  if (const std::string named = job.environment.text(kStepsVariable);
      !named.empty() && !base_name(named).starts_with(kOurs)) {
    if (job.rank == 0) job.workload.step_files.push_back(GrowingFile(named).skip_to_end());
    return;
  }
  if (plan.options.attach_to) return;
  const std::string path = fmt::format("{}/{}{}", temporary_folder(plan), kOurs, owner_tag());
  if (!create_new_file(path)) return;
  plan.own_step_file = path;
  plan.folder_link = link_beside(path);
  job.workload.step_files.emplace_back(path, GrowingFile::Kind::kOurs);
}

bool is_first_on_its_node(const WatchedJob& job) {
  for (const char* variable :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"}) {
    if (const auto rank = job.environment.integer(variable)) return *rank == 0;
  }
  return job.rank == 0;
}

}  // namespace

void remove_own_step_file(const RunPlan& plan) {
  if (plan.own_step_file.empty()) return;
  ::unlink(plan.own_step_file.c_str());
  ::unlink(plan.folder_link.c_str());
}

void remove_abandoned_step_files(const RunPlan& plan, bool own_too) {
  for (const std::string_view prefix : {kFolderLink, kOurs})
    remove_abandoned(temporary_folder(plan), prefix, "");
  if (own_too) remove_own_step_file(plan);
}

void plan_workload(RunPlan& plan) {
  const RunOptions& options = plan.options;
  WatchedJob& job = plan.job;
  WorkloadInputs& inputs = job.workload;
  inputs.patterns = options.patterns;
  add_step_file(plan);
  // The helper's watch() makes a step file itself, and hands it over as a log.
  for (const std::string& path : options.logs) {
    if (options.attach_to && base_name(path).starts_with(kOurs)) plan.folder_link = link_beside(path);
  }
  if (!options.captured_output.empty())
    inputs.logs.emplace_back(options.captured_output, GrowingFile::Kind::kCopy);
  for (const Url& server : options.servers) {
    if (is_one_of(server.host, {"localhost", "127.0.0.1", "::1"}) ? is_first_on_its_node(job) : job.rank == 0)
      inputs.servers.push_back(server);
  }
  if (const std::string folder = job.environment.text("NCCL_INSPECTOR_DUMP_DIR");
      !folder.empty() && is_first_on_its_node(job))
    inputs.folders.push_back(folder);

  // A thousand ranks must not each read the same file.
  if (job.rank != 0) return;
  for (const std::string& path : options.logs) {
    inputs.logs.push_back(GrowingFile(path).skip_to_end());
    inputs.folders.push_back(path);  // It may not exist yet, and become either.
  }
  inputs.misses_output =
      !add_output_file(job.process_folder(), 1, inputs.logs) && options.captured_output.empty();
  inputs.misses_errors =
      !add_output_file(job.process_folder(), 2, inputs.logs) && options.captured_output.empty();
  inputs.wants_slurms_output =
      (inputs.misses_output || inputs.misses_errors) && job.environment.has("SLURM_STEP_ID");
}

}  // namespace fw
