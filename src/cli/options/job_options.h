#pragma once

#include <memory>
#include <vector>

#include "cli/context.h"
#include "formats/gpu_log/log_options.h"
#include "formats/slurm/sacct_reader.h"
#include "query/series/range.h"
#include "store/files/log_store.h"
#include "store/store.h"

// What the commands that read a job have in common: JOB, and the options for logs and time ranges.
namespace fw {

std::vector<Option> log_options();
Result<LogStore> read_logs(const Context& context, const std::vector<std::string>& paths);

SacctOptions accounting_options(const Context& context);
bool is_accounting_file(const Context& context, const std::string& path);

std::vector<Option> range_options();
Result<RangeRequest> parse_range(const Context& context);

// Empty when the option was not given.
Result<std::optional<Millis>> duration_option(const Context& context, const std::string& option);

Operands job_operands();

// Whether a JOB may name a file or folder here. A server's caller names none.
bool is_path(const std::string& reference);
// In a job's script, $SLURM_JOB_ID means that task, even where it is the array's id too.
std::string own_task_or(const std::string& reference, const Environment& environment);
// Whether it names a job of one's own store of which the site can have no part.
bool is_personal_job(Store& own, const std::string& reference);
Result<std::vector<Job>> find_stored_jobs(const Context& context, Store& store, const std::string& reference);

struct OpenJob {
  std::shared_ptr<Store> store;
  Job job;
};

// Stored jobs and bundles, one each, and each task of an array; or logs, which are read on the spot as one
// job.
Result<std::vector<OpenJob>> open_jobs(const Context& context, std::vector<std::string> references);

struct JobInRange : OpenJob {
  ResolvedRange range;
};

// For the commands that read one job.
Result<JobInRange> open_job_in_range(const Context& context, const std::vector<std::string>& references);

// For what leaves the owner's store.
Option share_arguments_option();
// The job as a saved page may show it.
Job to_be_shared(const Context& context, Job job);

// If the option was given, it must name a file, and none that is being read.
Result<void> check_output_file(const Arguments& arguments, const std::string& option);

}  // namespace fw
