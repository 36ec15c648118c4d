#include "query/jobs/comparison.h"

#include <algorithm>
#include <cmath>

#include "query/jobs/code_comparison.h"
#include "query/jobs/run_figures.h"

namespace fw {
namespace {

std::vector<Finding> only_in(const Report& one, const Report& other) {
  std::vector<Finding> findings = one.findings;
  std::erase_if(findings, [&](const Finding& finding) {
    return std::any_of(other.findings.begin(), other.findings.end(),
                       [&](const Finding& same) { return same.id == finding.id; });
  });
  return findings;
}

// "40% less time than", "3 times as long as".
std::string time_against(double change) {
  return change >= 1
             ? short_number(change + 1) + " times as long as"
             : fmt::format("{} {} time than", percent(std::abs(change)), change < 0 ? "less" : "more");
}

bool has_diverged(const Report& report) {
  const auto& training = report.assessment.workload.training;
  return training && training->nan_lasts;
}

std::string compare_verdicts(const Report& first, const Report& second) {
  if (has_diverged(first) || has_diverged(second))
    return !has_diverged(first) ? "B diverged." : has_diverged(second) ? "Both diverged." : "A diverged.";
  const Verdict &a = first.verdict, &b = second.verdict;
  // Without a GPU, the cause is what a report leads with.
  const bool causes_say_more = first.assessment.gpus.empty() && second.assessment.gpus.empty() &&
                               a.cause != b.cause && a.cause != VerdictCause::kUnknown &&
                               b.cause != VerdictCause::kUnknown;
  if (a.state != b.state && !causes_say_more)
    return fmt::format("The verdict went from {} to {}.", a.state, b.state);
  if (a.cause == VerdictCause::kUnknown || (a.cause == VerdictCause::kNone && b.cause == a.cause))
    return fmt::format("The verdict is {} in both.", a.state);
  const std::string_view cause = cause_in_words(a.cause);
  if (b.cause == a.cause) return fmt::format("In both, time went to {}.", cause);
  return b.cause == VerdictCause::kUnknown
             ? fmt::format("A's time went to {}, and B's cause is not known.", cause)
             : fmt::format("A's time went to {}, and B's to {}.", cause, cause_in_words(b.cause));
}

std::string headline_of(const Comparison& comparison) {
  const Report &a = comparison.a, &b = comparison.b;

  std::string text;
  const auto step = std::find_if(comparison.figures.begin(), comparison.figures.end(),
                                 [](const Difference& figure) { return figure.key == "step_seconds"; });
  if (step != comparison.figures.end() && step->change()) {
    text = step->is_notable ? fmt::format("B's steps took {} A's.", time_against(*step->change()))
                            : "B's steps took about as long as A's.";
  } else if (a.assessment.job.state != JobState::kSucceeded ||
             b.assessment.job.state != JobState::kSucceeded) {
    text = "One of the runs was not seen to finish, so their lengths do not show which is faster.";
  } else if (const Difference& length = comparison.figures[0]; !length.is_notable || !length.change()) {
    text = "B took about as long as A.";
  } else {
    text = fmt::format("B took {} A.", time_against(*length.change()));
  }
  return compare_verdicts(a, b) + " " + text;
}

}  // namespace

Comparison compare_reports(Report a, Report b) {
  Comparison result{std::move(a), std::move(b)};
  const Vendor& vendor = &result.a.assessment.vendor() == &result.b.assessment.vendor()
                             ? result.a.assessment.vendor()
                             : vendor::kNvidia;
  const auto setup_a = settings_of_run(result.a), setup_b = settings_of_run(result.b);
  for (std::size_t i = 0; i < setup_a.size(); ++i) {
    const RunSetting &before = setup_a[i], &after = setup_b[i];
    if (before.value != after.value)
      result.setup.push_back({before.key, vendor.phrase(before.title), before.value, after.value});
  }
  const auto figures_a = figures_of_run(result.a), figures_b = figures_of_run(result.b);
  for (std::size_t i = 0; i < figures_a.size(); ++i) {
    const RunFigure &before = figures_a[i], &after = figures_b[i];
    const bool is_loss = before.key == "loss", a_is_nan = is_loss && has_diverged(result.a),
               b_is_nan = is_loss && has_diverged(result.b);
    if (before.value || after.value || a_is_nan || b_is_nan)
      result.figures.push_back({before.key, vendor.phrase(before.title), before.unit, before.value,
                                after.value, before.differs_notably(before.value, after.value), a_is_nan,
                                b_is_nan});
  }
  result.code_change = describe_code_change(result.a, result.b);
  result.gain = find_expected_gain(result.a, result.b);
  result.gone = only_in(result.a, result.b);
  result.added = only_in(result.b, result.a);
  result.headline = headline_of(result);
  return result;
}

}  // namespace fw
