#pragma once

#include <string>
#include <vector>

#include "core/metric.h"
#include "query/job_list.h"
#include "render/terminal.h"

namespace fw {

std::string job_list_text(const JobList& list, const Terminal& terminal);
std::string catalogue_text(const std::vector<const Metric*>& metrics, const Terminal& terminal);
std::string groups_text(const Terminal& terminal);

// How many metrics each group has, in catalogue order.
std::vector<std::pair<std::string, std::int64_t>> group_sizes();

}  // namespace fw
