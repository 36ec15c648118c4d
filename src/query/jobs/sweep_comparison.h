#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/jobs/job_search.h"
#include "query/jobs/run_figures.h"

namespace fw {

// What is kept of a run's report, so that a thousand can be compared.
struct ComparedRun {
  Job job;  // With its summary.
  const Vendor* vendor = nullptr;
  std::vector<RunSetting> setup;
  std::vector<RunFigure> figures;
  std::vector<Finding> findings;

  static ComparedRun of(const Report& report, const Rules& rules);
};

// Here, `values` are in the order of the jobs.
struct SweepSetting {
  std::string key, title;
  std::vector<std::string> values;
};

struct SweepFigure {
  std::string key, title;
  Unit unit;
  std::vector<std::optional<double>> values;
  bool is_notable = false;  // Its least and its most are further apart than runs usually are.
};

struct SweepFinding {
  Finding first;  // As the first job that has it words it.
  std::vector<std::size_t> jobs;
};

// The answer behind `compare` for more than two runs.
struct SweepComparison {
  FoundJobs runs;
  std::string headline;
  std::vector<SweepSetting> setup;     // What differs.
  std::vector<SweepFigure> figures;    // Those that any run has.
  std::vector<SweepFinding> findings;  // Those that some runs lack.
};

SweepComparison compare_sweep(const std::vector<ComparedRun>& runs);

}  // namespace fw
