#include "query/jobs/code_comparison.h"

#include <algorithm>
#include <cmath>

#include "analysis/code/code_assessment.h"

namespace fw {
namespace {

// Where the phase's slow work is done, which for data may be in a worker.
std::optional<HotLine> line_of_phase(const CodeAssessment& code, Phase phase) {
  if (phase == Phase::kData && code.loader.were_waited_for && code.loader.line) return code.loader.line;
  const auto line = std::ranges::find_if(
      code.lines, [&](const HotLine& one) { return one.role == ThreadRole::kMain && one.phase == phase; });
  return line == code.lines.end() ? std::nullopt : std::optional(*line);
}

// For each step, where both runs tell theirs, since one may have done more than the other.
std::optional<double> measured_speedup(const JobAssessment& a, const JobAssessment& b) {
  const auto steps = [](const JobAssessment& job) {
    return job.workload.training ? job.workload.training->steps_done : std::nullopt;
  };
  if (a.lived.length() <= 0 || b.lived.length() <= 0) return std::nullopt;
  const double ratio = to_seconds(a.lived.length()) / to_seconds(b.lived.length());
  if (steps(a) > 0.0 && steps(b) > 0.0) {
    // What B would have taken for A's steps. Its start does not grow with them.
    const double start = b.code ? b.code->shares[Phase::kStartUp] * b.code->coverage : 0;
    if (!b.code && steps(a) != steps(b)) return std::nullopt;
    return ratio / (start + (1 - start) * *steps(a) / *steps(b));
  }
  const bool have_finished = a.job.state == JobState::kSucceeded && b.job.state == JobState::kSucceeded;
  return have_finished ? std::optional(ratio) : std::nullopt;
}

}  // namespace

std::optional<double> phase_share(const Report& report, Phase phase) {
  const auto& code = report.assessment.code;
  return code && code->speaks_for_job() && code->runs_model ? std::optional(code->shares[phase])
                                                            : std::nullopt;
}

std::string describe_code_change(const Report& a, const Report& b) {
  constexpr double kNotable = 0.05;
  if (!phase_share(a, Phase::kStep) || !phase_share(b, Phase::kStep)) return "";
  const auto seconds = [](const Report& report, Phase phase) {
    return *phase_share(report, phase) * report.assessment.code->coverage *
           to_seconds(report.assessment.lived.length());
  };
  // When one phase shrinks, the shares of all the others grow, so seconds tell which one it was. In runs of a
  // fixed length, the steps gain what it loses.
  const auto change = [&](const PhaseInfo& one) {
    const double weight = one.phase == Phase::kStep ? 0.5 : 1;
    const bool is_notable = std::abs(*phase_share(a, one.phase) - *phase_share(b, one.phase)) >= kNotable;
    return is_notable ? weight * std::abs(seconds(a, one.phase) - seconds(b, one.phase)) : 0;
  };
  const PhaseInfo& most = *std::ranges::max_element(kPhases, {}, change);
  if (change(most) <= 0) return "";
  const bool was_larger = seconds(a, most.phase) > seconds(b, most.phase);
  const auto line = line_of_phase(*(was_larger ? a : b).assessment.code, most.phase);
  return fmt::format(
      "The largest change is in {}: from {} ({} of the time) to {} ({}).{}", most.title,
      format_value(seconds(a, most.phase), Unit::kSeconds), percent(*phase_share(a, most.phase)),
      format_value(seconds(b, most.phase), Unit::kSeconds), percent(*phase_share(b, most.phase)),
      line ? fmt::format(" In {} its hottest line was {}.", was_larger ? "A" : "B", describe_line(*line))
           : "");
}

std::optional<ExpectedGain> find_expected_gain(const Report& a, const Report& b) {
  static constexpr double kNoise = 1.05;
  const auto advice =
      std::ranges::find_if(a.verdict.advice, [](const Advice& one) { return one.max_speedup > kNoise; });
  if (advice == a.verdict.advice.end()) return std::nullopt;
  ExpectedGain gain{advice->cause, *advice->max_speedup, measured_speedup(a.assessment, b.assessment)};
  if (!gain.speedup) return std::nullopt;
  const bool names_cause = gain.cause != VerdictCause::kUnknown && gain.cause != VerdictCause::kNone;
  const double part = (*gain.speedup - 1) / (gain.max_speedup - 1);
  const std::string outcome = *gain.speedup < kNoise
                                  ? "B was no faster."
                                  : fmt::format("B was {} times as fast{}", short_number(*gain.speedup),
                                                *gain.speedup > gain.max_speedup * kNoise
                                                    ? ", which is more than that advice alone explains."
                                                : part >= 0.5 ? ", which is most or all of that gain."
                                                              : ", which is part of that gain.");
  gain.text = fmt::format("A's advice{} could make it up to {}. {}",
                          names_cause ? fmt::format(" on {}", cause_in_words(gain.cause)) : "",
                          describe_speedup(gain.max_speedup), outcome);
  return gain;
}

}  // namespace fw
