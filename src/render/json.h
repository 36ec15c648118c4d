#pragma once

#include <string>
#include <vector>

#include "query/job_list.h"
#include "query/report.h"
#include "query/series_view.h"

// The documents of docs/json.md. Their keys are a contract: add to them, and never change one.
namespace fw {

std::string report_json(const Report& report);
std::string series_json(const SeriesView& view);
std::string job_list_json(const JobList& list);
std::string imported_json(const Job& job);
std::string catalogue_json(const std::vector<const Metric*>& metrics);
std::string groups_json();

}  // namespace fw
