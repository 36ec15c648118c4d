#include "analysis/verdict/incidents.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "analysis/code/rank_words.h"
#include "analysis/conditions/condition_table.h"

namespace fw {
namespace {

const Finding* finding_among(const std::vector<Finding>& findings, std::initializer_list<FindingId> ids) {
  for (const FindingId id : ids) {
    if (const auto found = std::ranges::find(findings, id, &Finding::id); found != findings.end())
      return &*found;
  }
  return nullptr;
}

std::vector<int> ranks_named_by(const std::vector<Finding>& findings, FindingId id) {
  std::set<int> ranks;
  for (const Finding& finding : findings) {
    if (finding.id != id) continue;
    for (const Labels& place : finding.at_fault) {
      if (const auto rank = parse_integer(label_value(place, label::kRank)))
        ranks.insert(static_cast<int>(*rank));
    }
  }
  return {ranks.begin(), ranks.end()};
}

Verdict from_finding(std::string headline, const std::vector<Finding>& findings, const Finding& finding,
                     VerdictCause cause) {
  return {.headline = std::move(headline),
          .evidence = {finding.message},
          .advice = {finding.advice},
          .cause = cause,
          .ranks = ranks_named_by(findings, finding.id)};
}

bool was_stopped_from_outside(const JobAssessment& job) {
  using enum FailureKind;
  const FailureKind kind = job.failure->kind;
  if (kind == kTimeLimit || kind == kPreempted || kind == kCancelled || kind == kInterrupted) return true;
  constexpr int kShellsOffset = 128, kOfTimeout = 124;
  const Ending& end = job.job.ending;
  const int signal = end.signal.value_or(end.exit_code.value_or(0) - kShellsOffset);
  const bool is_told_to_end =
      signal == SIGTERM || signal == SIGHUP || signal == SIGKILL || end.exit_code == kOfTimeout;
  return (kind == kSignal || kind == kUnknown) && is_told_to_end;
}

}  // namespace

std::optional<Verdict> explain_lost_gpus(const JobAssessment& job) {
  std::vector<Labels> lost;
  Millis first = kForever;
  for (const Event& event : job.events) {
    if (event.kind != event_kind::kGpuLost) continue;
    first = std::min(first, event.time);
    if (std::ranges::find(lost, event.labels) == lost.end()) lost.push_back(event.labels);
  }
  if (lost.empty()) return std::nullopt;
  std::ranges::sort(lost, subject_less);
  const bool is_one = lost.size() == 1;
  const std::string when = first <= job.job.start
                               ? ""
                               : fmt::format("{} {} into the run", is_one ? "" : ", the first",
                                             format_duration(first - job.job.start));
  return Verdict{
      .headline =
          fmt::format("Hardware fault: {} {} lost{}.", name_gpus(job, lost), is_one ? "was" : "were", when),
      .advice = {"Rerun on another node, and tell this one's administrators: it needs a reset or a reboot."},
      .cause = VerdictCause::kHardware};
}

std::optional<Verdict> explain_crash(const JobAssessment& job) {
  if (!job.failure || was_stopped_from_outside(job)) return std::nullopt;
  const JobFailure& failure = *job.failure;
  Verdict verdict{.headline = failure.headline, .site = failure.site};
  if (failure.rank) verdict.ranks = {*failure.rank};
  if (failure.kind == FailureKind::kHardware) verdict.cause = VerdictCause::kHardware;
  if (failure.kind == FailureKind::kCollectiveTimeout) verdict.cause = VerdictCause::kHang;
  return verdict;
}

std::optional<Verdict> explain_hang(const JobAssessment& job, const std::vector<Finding>& findings) {
  if (job.code && job.code->stall) {
    const StalledRanks& stall = *job.code->stall;
    return Verdict{.headline = fmt::format("Hung: the job made no progress for {}.",
                                           format_duration(stall.time.length())),
                   .evidence = {describe_stalled_places(stall)},
                   .advice = {advice_for_stall(stall)},
                   .cause = VerdictCause::kHang,
                   .site = stall.elsewhere.empty() ? std::nullopt : stall.elsewhere.front().site,
                   .ranks = ranks_at_fault(stall)};
  }
  if (const Finding* hang = finding_among(findings, {"hung_ranks", "collective_timeout"}))
    return from_finding("Hung: ranks waited in a collective that never finished.", findings, *hang,
                        VerdictCause::kHang);
  if (const Finding* hang = finding_among(findings, {"suspected_hang"}))
    return from_finding(job.vendor().phrase("Suspected hang: GPUs looked busy but did no work."), findings,
                        *hang, VerdictCause::kHang);
  return std::nullopt;
}

std::optional<Verdict> explain_divergence(const std::vector<Finding>& findings) {
  const Finding* nan = finding_among(findings, {"loss_nan"});
  if (!nan || nan->severity != Severity::kCritical) return std::nullopt;
  return from_finding("Diverged: the training stopped learning.", findings, *nan, VerdictCause::kUnknown);
}

std::optional<Verdict> explain_straggler(const JobAssessment& job, const std::vector<Finding>& findings) {
  if (job.code && job.code->slow_ranks) {
    const SlowRanks& slow = *job.code->slow_ranks;
    Verdict verdict{.headline = fmt::format("Straggler: the others waited for {} for {} of the run.",
                                            describe_ranks(slow.slow.ranks), percent(slow.share)),
                    .evidence = {describe_slow_ranks(slow)},
                    .advice = {{advice_for_slow_ranks(slow), speedup_without(job.code->most_straggling)}},
                    .cause = VerdictCause::kStraggler,
                    .site = slow.slow.site,
                    .ranks = slow.slow.ranks};
    if (const auto& workers = job.code->slow_ranks_loader) {
      verdict.site = workers->site;
      verdict.evidence.push_back(fmt::format("Its loader's workers were at {}.", describe_line(*workers)));
    }
    return verdict;
  }
  const Finding* straggler = finding_among(findings, {"straggler"});
  if (!straggler) return std::nullopt;
  return from_finding("Straggler: part of the job lagged, and the rest had to wait for it.", findings,
                      *straggler, VerdictCause::kStraggler);
}

}  // namespace fw
