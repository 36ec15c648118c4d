#pragma once

#include <optional>
#include <vector>

#include "analysis/conditions/condition_table.h"
#include "analysis/findings/findings.h"

namespace fw {

// What a rule may look at.
struct Evidence {
  const JobAssessment& job;
  const Sizing& sizing;
  const Thresholds& limits;
};

using Found = std::optional<Finding>;
// In the order in which findings of one severity are shown.
using FindingRules = std::vector<Found (*)(const Evidence&)>;

FindingRules hardware_rules();
FindingRules gpu_use_rules();
FindingRules host_use_rules();
FindingRules hang_rules();
FindingRules training_rules();
FindingRules inference_rules();
FindingRules collective_rules();
Found suspected_hang(const Evidence& facts);
// One finding for each straggler, each kind of trouble among the events, and each way that the output ends.
std::vector<Finding> find_stragglers(const Evidence& facts);
std::vector<Finding> findings_from_events(const JobAssessment& job);
std::vector<Finding> find_endings(const JobAssessment& job);

std::vector<Labels> gpus_with_memory_errors(const JobAssessment& job);

template <class Predicate>
std::vector<Labels> gpus_where(const JobAssessment& job, Predicate holds) {
  std::vector<Labels> gpus;
  for (const GpuAssessment& gpu : job.gpus) {
    if (holds(gpu)) gpus.push_back(gpu.labels);
  }
  return gpus;
}

// "a", "a and b", "a, b and c". Past eight, the rest are counted.
std::string list_in_words(std::vector<std::string> names);

}  // namespace fw
