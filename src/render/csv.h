#pragma once

#include <string>
#include <vector>

#include "core/check.h"
#include "query/comparison.h"
#include "query/job_list.h"
#include "query/job_summary.h"
#include "query/prune_plan.h"
#include "query/report.h"
#include "query/samples.h"
#include "query/series_view.h"
#include "query/shadow_comparison.h"

// Base units and epoch seconds. A missing value is an empty cell.
namespace fw {

// Quoted where needed, and never the start of a spreadsheet formula.
std::string csv_text_cell(std::string_view text);

std::string report_csv(const Report& report);    // A row for each subject and metric.
std::string series_csv(const SeriesView& view);  // A row for each point.
std::string job_list_csv(const JobList& list);
std::string catalogue_csv(const std::vector<const Metric*>& metrics);
std::string groups_csv();
std::string mfu_csv(const Mfu& mfu);

std::string summary_csv(const Summary& summary);  // A row for each worker, each with the job's advice.
std::string comparison_csv(const Comparison& comparison);
std::string checks_csv(const std::vector<Check>& checks);
std::string prune_csv(const PrunePlan& plan);
std::string shadow_csv(const ShadowComparison& comparison);
std::string counts_csv(const std::vector<std::pair<const char*, std::int64_t>>& counts);

inline constexpr std::string_view kSamplesCsvHeader =
    "time,metric,unit,node,worker,gpu,uuid,mount,port,job,simulated,value,rank,operation,size\n";
std::string samples_csv(const Job& job, const SampleRun& run);

}  // namespace fw
