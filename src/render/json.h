#pragma once

#include <string>
#include <vector>

#include "core/check.h"
#include "query/comparison.h"
#include "query/guide.h"
#include "query/job_list.h"
#include "query/job_outline.h"
#include "query/job_search.h"
#include "query/job_summary.h"
#include "query/prune_plan.h"
#include "query/report.h"
#include "query/samples.h"
#include "query/series_view.h"
#include "query/shadow_comparison.h"

// The documents of docs/json.md. Their keys are a contract: add to them, and never change one.
namespace fw {

std::string report_json(const Report& report);
std::string series_json(const SeriesView& view);
std::string job_list_json(const JobList& list);
std::string found_jobs_json(const FoundJobs& found);
std::string outline_json(const JobOutline& outline);
std::string error_json(const std::string& message);
std::string imported_json(const Job& job);
std::string catalogue_json(const std::vector<const Metric*>& metrics);
std::string groups_json();
std::string mfu_json(const Mfu& mfu);

std::string summary_json(const Summary& summary);
std::string comparison_json(const Comparison& comparison);
std::string guide_json(const Guide& guide);
std::string checks_json(const std::vector<Check>& checks);
std::string prune_json(const PrunePlan& plan);
std::string shadow_json(const ShadowComparison& comparison);
using Counts = std::vector<std::pair<const char*, std::int64_t>>;
std::string counts_json(const Counts& counts);
// A document for each sample.
std::string samples_json_lines(const Job& job, const SampleRun& run);

}  // namespace fw
