#pragma once

#include <optional>
#include <vector>

#include "analysis/verdict/verdict.h"

// What outranks any loss of time. Each is a verdict without a state, or empty if it did not happen.
namespace fw {

std::optional<Verdict> explain_lost_gpus(const JobAssessment& job);
// Not a job that was stopped from outside: what it did until then matters more.
std::optional<Verdict> explain_crash(const JobAssessment& job);
std::optional<Verdict> explain_hang(const JobAssessment& job, const std::vector<Finding>& findings);
std::optional<Verdict> explain_divergence(const std::vector<Finding>& findings);
std::optional<Verdict> explain_straggler(const JobAssessment& job, const std::vector<Finding>& findings);

}  // namespace fw
