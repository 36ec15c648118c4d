#pragma once

#include <string>
#include <vector>

#include "analysis/thresholds.h"
#include "cli/command.h"
#include "core/schedule.h"
#include "os/environment.h"

namespace fw {

struct Settings {
  std::string store;
  std::string color = "auto";
  std::string host_root;
  Schedule schedule;
  std::string gpus;
  Thresholds thresholds;
};

// From the system's file, the user's, --config, the environment and the flags, in that order. What
// is wrong is left out and added to `problems`, each with its place.
Settings load_settings(const Arguments& arguments, const Environment& environment,
                       std::vector<std::string>& problems);

// The part of that which reads one file's text.
void apply_settings_text(std::string_view text, const std::string& path, Settings& settings,
                         std::vector<std::string>& problems);

// "all", "none", or indexes and UUIDs with commas between them.
Result<void> check_gpu_list(std::string_view list);

}  // namespace fw
