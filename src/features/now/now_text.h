#pragma once

#include <string>

#include "features/now/cluster_now.h"
#include "features/now/rules/concerns.h"
#include "render/sheet/sheet.h"

namespace fw {

// What is wrong, in one sentence.
std::string now_headline(const ClusterNow& cluster, const NowTotals& totals);
Sheet concerns_sheet(const std::vector<Concern>& concerns, Millis now);

// One screen: what needs attention first, and then every GPU as finely as there is room for.
std::string now_text(const ClusterNow& cluster, const Terminal& terminal);

}  // namespace fw
