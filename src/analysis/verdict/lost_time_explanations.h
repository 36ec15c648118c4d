#pragma once

#include "analysis/code/code_assessment.h"
#include "analysis/verdict/verdict.h"

namespace fw {

// A verdict without a state, whose advice has what it could gain.
Verdict explain_lost_time(const JobAssessment& job, const LostTime& lost, const Thresholds& limits);

// For a wait that the job told of, in its log or its steps.
Verdict explain_data_wait(const JobAssessment& job, double share, const Thresholds& limits);
// For a saved log whose own timer leaves out this share of the time.
Verdict explain_time_between_steps(double share);

// "71% of that was at train.py:88 in main (time.sleep)." Empty without a line.
std::string describe_place(const LostTime& lost);

}  // namespace fw
