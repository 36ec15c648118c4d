#pragma once

#include <string>
#include <vector>

#include "query/job_list.h"
#include "query/report.h"
#include "query/series_view.h"

// Base units and epoch seconds. A missing value is an empty cell.
namespace fw {

// Quoted where needed, and never the start of a spreadsheet formula.
std::string csv_text_cell(std::string_view text);

std::string report_csv(const Report& report);    // A row for each subject and metric.
std::string series_csv(const SeriesView& view);  // A row for each point.
std::string job_list_csv(const JobList& list);
std::string catalogue_csv(const std::vector<const Metric*>& metrics);
std::string groups_csv();

}  // namespace fw
