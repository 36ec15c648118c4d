#pragma once

#include <string>
#include <vector>

#include "analysis/verdict/verdict.h"

namespace fw {

// What the readings of the GPUs, the host or a server say, without the program's stacks or its end.
struct ReadingsVerdict {
  Verdict verdict;
  std::string idle_now;              // "No GPU has worked for the last 5m."
  std::vector<std::string> caveats;  // They hold whatever the headline is.
};

ReadingsVerdict judge_readings(const JobAssessment& job, const Thresholds& limits);

}  // namespace fw
