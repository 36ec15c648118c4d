#pragma once

#include <functional>
#include "core/job/may_see.h"
#include "features/alerts/rules/alert.h"
#include "features/health/rules/suspects.h"

namespace fw {

// The answer behind the page's Health view.
struct ClusterHealth {
  Millis now = 0;
  Suspects suspects;  // With every node that is known.
  std::vector<Alert> alerts;
  std::vector<std::string> problems;
};

// Everyone may know what befell a node, but not whose job it was.
ClusterHealth restricted(ClusterHealth health, const MaySee& may_see);

}  // namespace fw
