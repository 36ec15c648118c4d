#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/message_callback.h"
#include "core/metrics/labels.h"
#include "features/jobstats/rules/jobstats_report.h"
#include "os/net/url.h"

namespace fw {

// The settings under [jobstats].
struct JobstatsOptions : JobstatsRules {
  std::optional<Url> prometheus;
  std::string token_file, ca_file, tenant;  // For that Prometheus.
  bool gpu_exporter_jobid = true;
  std::string database;
  std::vector<std::string> write;  // Where summaries go.
  Fields clusters;                 // What people type, and Slurm's name for it.

  static constexpr const char* kAdminComment = "admin_comment";
  static constexpr const char* kDatabase = "database";

  bool writes(const char* place) const { return std::count(write.begin(), write.end(), place) > 0; }
  bool is_short(double seconds) const { return seconds < 2 * sampling_period; }
};

}  // namespace fw
