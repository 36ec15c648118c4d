#pragma once

#include "analysis/assessment.h"
#include "analysis/training/step_gaps.h"

namespace fw {

// Gathers the series of steps, one rank or log at a time.
class TrainingHistory {
 public:
  // `range` may reach past `span`, for a last reading that came late.
  void take(const Subject& steps, TimeRange range, TimeRange span);
  // Fills in `ranks` and `training`. The job's GPUs and models must be complete.
  void finish(JobAssessment& job);

 private:
  std::vector<StepFigures> ranks_;
  std::map<std::string, std::size_t> place_of_rank_;
  StepFigures log_;
  std::optional<StepGaps> ranks_gaps_, logs_gaps_;
  Points ranks_pace_, logs_pace_;
  std::string followed_rank_;  // Ranks step together, so one speaks for all.
  StepHistory ranks_history_, logs_history_;
};

}  // namespace fw
