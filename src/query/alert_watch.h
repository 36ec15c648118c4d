#pragma once

#include <map>
#include <memory>

#include "query/job_alerts.h"

namespace fw {

// The alerts of every job in a store, kept up to date.
class AlertWatch {
 public:
  // `earlier` are those that had fired before a restart.
  AlertWatch(const AlertSettings& settings, const Rules& rules, std::vector<Alert> earlier = {})
      : settings_(settings), rules_(rules), earlier_(std::move(earlier)) {}

  // Those that fire, and those that resolved lately. A job that cannot be read is added to `problems`, and
  // keeps its alerts.
  Result<std::vector<Alert>> look(Store& store, Millis now, std::vector<std::string>& problems);

 private:
  struct Watched {
    std::unique_ptr<JobAlerts> alerts;
    std::string version;
    Millis listed = 0;
  };

  static constexpr Millis kLately = 2 * kHour;

  Watched& watch(const Job& job);
  void advance(Store& store, const Job& job, Millis now, std::vector<std::string>& problems);

  const AlertSettings& settings_;
  const Rules& rules_;
  std::vector<Alert> earlier_;
  Millis began_ = 0;
  std::map<std::pair<std::string, std::string>, Watched> jobs_;
};

}  // namespace fw
