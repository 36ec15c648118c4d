#include "features/alerts/rules/assessed_alerts.h"

#include <algorithm>

#include "analysis/code/code_assessment.h"
#include "analysis/findings/finding_rules.h"
#include "features/alerts/rules/site_rules.h"
#include "features/alerts/rules/stall_alerts.h"

namespace fw {
namespace {

constexpr std::string_view kHangAlert = AlertId("hang").name(), kStragglerAlert = AlertId("straggler").name();

std::optional<Finding> find_hang(const Evidence& facts, Millis since) {
  const bool hangs = std::any_of(facts.job.gpus.begin(), facts.job.gpus.end(), [&](const GpuAssessment& gpu) {
    const auto ranges = gpu.timeline.ranges_in(GpuState::kHung);
    return !ranges.empty() && ranges.back().end > since;
  });
  return hangs ? suspected_hang(facts) : Found();
}

// A window that is mostly a gap can neither show a fault nor its end.
bool is_seen(const JobAssessment& job, const Labels& labels) {
  const auto covers = [&](const GpuAssessment& gpu) {
    return 5 * gpu.timeline.time_spent().total() >= 4 * job.lived.length();
  };
  const auto own = std::find_if(job.gpus.begin(), job.gpus.end(), [&](const GpuAssessment& gpu) {
    return is_gpu(labels) && subject_identity(gpu.labels) == subject_identity(labels);
  });
  if (is_gpu(labels)) return own != job.gpus.end() && covers(*own);
  return std::any_of(job.gpus.begin(), job.gpus.end(), covers) ||
         (labels.contains(label::kRank) &&
          (job.workload.ranks.size() > 1 || (job.code && job.code->last_seen.size() > 1)));
}

void judge_stragglers(const Evidence& facts, Millis step, AlertTracker& tracker) {
  std::map<const AlertTracker::Latch*, std::string> found;
  for (const Finding& finding : find_stragglers(facts)) {
    Labels place;
    for (const Labels& labels : finding.at_fault) place.insert(labels.begin(), labels.end());
    AlertTracker::Latch& latch = tracker.latch(kStragglerAlert, place);
    latch.alert.advice = finding.advice;
    found[&latch] = finding.message;
  }
  for (auto& [identity, latch] : tracker.latches()) {
    if (latch.alert.rule != kStragglerAlert) continue;
    const auto named = found.find(&latch);
    const auto holds = named != found.end()                     ? std::optional(true)
                       : is_seen(facts.job, latch.alert.labels) ? std::optional(false)
                                                                : std::nullopt;
    tracker.judge(latch, facts.job.lived.end, step, holds, 0, [&] { return named->second; });
  }
}

std::string rule_of(const ScoreRule& rule) {
  return rule.id == "nvlink_crc_errors" ? "" : fmt::format("scorecard_{}", rule.id);
}

}  // namespace

void judge_assessment(const JobAssessment& job, Millis step, const AlertSettings& settings,
                      const Rules& rules, AlertTracker& tracker) {
  const Sizing none;
  const Evidence facts{job, none, rules};
  const Millis time = job.lived.end;
  if (settings.is_on(kHangAlert) && !was_stall_told(tracker, {time - step, time})) {
    const auto hang = find_hang(facts, time - step);
    tracker.judge(tracker.latch(kHangAlert, {}), time, step,
                  hang || is_seen(job, {}) ? std::optional(hang.has_value()) : std::nullopt, 0,
                  [&] { return hang->message; });
  }
  if (settings.is_on(kStragglerAlert)) judge_stragglers(facts, step, tracker);
  for (const Score& score : build_scorecard(job, rules.scorecard, rules)) {
    const std::string rule = rule_of(score.rule);
    if (rule.empty() || !settings.is_on(rule)) continue;
    tracker.judge(tracker.latch(rule, {}), time, step,
                  score.value ? std::optional(score.status == "act") : std::nullopt, 15 * settings.step, [&] {
                    return fmt::format("{} is {}, under {}.", score.rule.title,
                                       format_value(*score.value, score.rule.unit),
                                       format_value(score.rule.act, score.rule.unit));
                  });
  }
  for (const AlertRule& rule : settings.rules) {
    if (settings.is_on(rule.name) && needs_assessment(rule)) judge_rule(rule, job, step, tracker);
  }
}

bool may_alert_within(const JobAssessment& job, const AlertSettings& settings, const Rules& rules) {
  const Sizing none;
  const Evidence facts{job, none, rules};
  return find_hang(facts, -kForever) || !find_stragglers(facts).empty() ||
         std::any_of(settings.rules.begin(), settings.rules.end(), needs_assessment) ||
         std::any_of(rules.scorecard.begin(), rules.scorecard.end(), [&](const ScoreRule& rule) {
           return !rule_of(rule).empty() && settings.is_on(rule_of(rule));
         });
}

}  // namespace fw
