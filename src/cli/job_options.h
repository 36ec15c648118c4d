#pragma once

#include <memory>
#include <vector>

#include "cli/context.h"
#include "formats/gpu_log/log_options.h"
#include "query/range.h"
#include "store/store.h"

// What the commands that read a job have in common: JOB, and the options for logs and time ranges.
namespace fw {

std::vector<Option> log_options();
Result<LogOptions> parse_log_options(const Context& context);

std::vector<Option> range_options();
Result<RangeRequest> parse_range(const Context& context);

struct OpenJob {
  std::unique_ptr<Store> store;
  Job job;
};

// Stored jobs, one each; or files and folders, which are read on the spot as one job.
Result<std::vector<OpenJob>> open_jobs(const Context& context, std::vector<std::string> references);

}  // namespace fw
