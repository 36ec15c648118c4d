#pragma once

#include <string>
#include <vector>

#include "formats/training/lines/user_pattern.h"
#include "os/files/growing_file.h"
#include "os/net/url.h"

namespace fw {

// Where a job's program tells of its own work.
struct WorkloadInputs {
  std::vector<GrowingFile> logs;     // As they stood before the job began.
  std::vector<std::string> folders;  // Whose new files are logs too.
  std::vector<GrowingFile> step_files;
  bool wants_slurms_output = false;
  bool misses_output = false, misses_errors = false;  // They go to a terminal or pipe.
  std::vector<UserPattern> patterns;
  std::vector<Url> servers;
};

}  // namespace fw
