#pragma once

#include "analysis/verdict/verdict.h"

namespace fw {

// Sets `candidates` and `when_working` of a verdict whose state is settled. To `busy` and `unknown` it adds
// what the readings rule out, what remains, and how to decide.
void add_candidates(const JobAssessment& job, const Thresholds& limits, Verdict& verdict);

}  // namespace fw
