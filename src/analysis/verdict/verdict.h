#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <vector>

#include "analysis/assessment.h"
#include "analysis/findings/findings.h"
#include "analysis/verdict/cause.h"

namespace fw {

struct Advice {
  // NOLINTNEXTLINE(google-explicit-constructor): most advice is only its text.
  Advice(std::convertible_to<std::string> auto words, std::optional<double> gain = {})
      : text(std::move(words)), max_speedup(gain) {}

  std::string text;
  std::optional<double> max_speedup;  // If it took away all the time that it is about. Empty if unmeasured.
  VerdictCause cause = VerdictCause::kUnknown;
  std::optional<CodeSite> site;
  bool is_guess = false;        // It only says where else to look.
  std::optional<double> cores;  // That a node would need for the loader workers that it suggests.

  // With what it could gain.
  std::string sentence() const;
};

inline Advice guess(std::string text) {
  Advice advice(std::move(text));
  advice.is_guess = true;
  return advice;
}

// How many times as fast a run would be without this share of its time. Empty for none of it, or all.
std::optional<double> speedup_without(double share);
// "2.3 times as fast", "8% faster". Rounded up, since it is a bound.
std::string describe_speedup(double factor);

struct Verdict {
  std::string state;
  std::string headline;
  std::vector<std::string> evidence;
  std::vector<Advice> advice;  // The most worthwhile first.
  VerdictCause cause = VerdictCause::kUnknown;
  std::optional<CodeSite> site;
  std::vector<int> ranks;               // At fault.
  std::vector<std::string> candidates;  // The states that the readings do not rule out.
  std::string when_working;             // The leading state of the time in which the GPUs worked.

  std::vector<std::string> advice_sentences() const;
};

// Weighs all the evidence. The state is the one with the largest share of GPU-time, unused GPUs apart, or
// without GPUs what limited the host. The headline and the cause are those of the worst that happened.
Verdict judge(const JobAssessment& job, const Thresholds& limits, const std::vector<Finding>& findings = {});

// GPU-time, unused GPUs apart.
TimeSpent job_time_spent(const JobAssessment& job);
inline std::map<GpuState, Millis> job_time_by_state(const JobAssessment& job) {
  return job_time_spent(job).by_state;
}

}  // namespace fw
