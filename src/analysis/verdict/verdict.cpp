#include "analysis/verdict/verdict.h"

#include <algorithm>
#include <cmath>

#include "analysis/verdict/candidates.h"
#include "analysis/verdict/incidents.h"
#include "analysis/verdict/lost_time_explanations.h"
#include "analysis/verdict/readings_verdict.h"

namespace fw {
namespace {

// The losses of time that are worth advice. Those that are large enough to be the verdict come first.
struct TimeLosses {
  std::vector<Verdict> large, small;
};

bool shows_no_work(const JobAssessment& job, const Verdict& readings) {
  return !job.gpus.empty() && is_one_of(readings.state, {"starved", "idle"});
}

TimeLosses explain_losses(const JobAssessment& job, const Verdict& readings, const Thresholds& limits) {
  TimeLosses losses;
  // A server or a session waits for people.
  if (is_one_of(job.job.kind, {job_kind::kServing, job_kind::kInteractive})) return losses;
  const auto add = [&](Verdict loss, double weight) {
    // Ranks that share the work also wait for each other by turns.
    const double least = limits.data_wait * (loss.cause == VerdictCause::kCommunication ? 2 : 1);
    const bool explains_state = losses.large.empty() && shows_no_work(job, readings);
    if (weight >= least)
      (weight >= 2 * least || explains_state ? losses.large : losses.small).push_back(std::move(loss));
  };
  bool has_data_wait = false;
  if (job.code && job.code->speaks_for_job() && job.code->runs_model) {
    const auto& slow = job.code->slow_ranks;
    for (const LostTime& lost : job.code->lost) {
      const bool is_the_stragglers = slow &&
                                     (lost.cause == VerdictCause::kCommunication ||
                                      (lost.line && lost.line->phase == slow->slow.phase)) &&
                                     lost.share < slow->share;
      // A job that only evaluates does no other work.
      const bool is_the_work =
          lost.cause == VerdictCause::kEvaluation && !job.code->trains && job.code->productive_share < 0.02;
      has_data_wait |= lost.cause == VerdictCause::kDataLoading && lost.weight >= limits.data_wait;
      const bool is_slight = lost.cause != VerdictCause::kDataLoading &&
                             lost.share < limits.data_wait * (lost.is_launching ? 2 : 1);
      // A handful of samples may fall anywhere.
      constexpr double kFewestSamples = 10;
      const bool is_chance = lost.weight < 2 * limits.data_wait && job.code->samples > 0 &&
                             lost.spent * static_cast<double>(job.code->samples) < kFewestSamples;
      if (!is_the_stragglers && !is_the_work && !is_slight && !is_chance)
        add(explain_lost_time(job, lost, limits), lost.weight);
    }
  }
  if (const auto& training = job.workload.training; training && training->data_wait && !has_data_wait)
    add(explain_data_wait(job, *training->data_wait, limits), *training->data_wait);
  // Of a GPU that was seen to work then, the timer only did not wait for it.
  if (const auto& training = job.workload.training;
      training && training->between_steps && shows_no_work(job, readings))
    add(explain_time_between_steps(*training->between_steps), *training->between_steps);
  return losses;
}

void append(std::vector<std::string>& texts, const std::vector<std::string>& more) {
  texts.insert(texts.end(), more.begin(), more.end());
}

// Advice remembers what it is about, since that of several causes ends in one list.
void take_advice(Verdict& verdict, const Verdict& part) {
  for (Advice advice : part.advice) {
    if (advice.cause == VerdictCause::kUnknown)
      std::tie(advice.cause, advice.site) = std::pair(part.cause, part.site);
    verdict.advice.push_back(std::move(advice));
  }
}

// Without steps there is no telling the job's work from the rest, but its hottest line still says much.
void add_hottest_line(const JobAssessment& job, const Thresholds& limits, Verdict& verdict) {
  if (job.code->lost.empty() || job.code->lost.front().weight < 2 * limits.data_wait) return;
  const LostTime& lost = job.code->lost.front();
  if (!lost.line) return;
  verdict.cause = lost.cause;
  verdict.site = lost.line->site;
  // It used no core because it waited.
  if (lost.cause == VerdictCause::kDataLoading && job.gpus.empty() && verdict.state == "idle") {
    verdict.candidates = {verdict.state = "starved"};
    verdict.headline = fmt::format("Starved: the job waited for data {} of the time.", percent(lost.share));
  }
  verdict.evidence.push_back(fmt::format("Python spent {} of the time at {}.",
                                         percent(lost.share * lost.line->share), describe_line(*lost.line)));
  std::erase_if(verdict.advice, [](const Advice& advice) { return advice.is_guess; });
}

std::string describe_small_loss(const Verdict& loss) {
  return fmt::format("Some time also went to {}{}.", cause_in_words(loss.cause),
                     loss.site ? ", at " + describe_site(*loss.site) : "");
}

// When nothing else leads.
void settle_cause(const JobAssessment& job, const Thresholds& limits, Verdict& verdict) {
  if (!job.code || !job.code->speaks_for_job() ||
      is_one_of(job.job.kind, {job_kind::kServing, job_kind::kInteractive}))
    return;
  if (!job.code->runs_model) {
    add_hottest_line(job, limits, verdict);
  } else if (verdict.cause == VerdictCause::kUnknown && !shows_no_work(job, verdict) &&
             job.code->samples > 0) {
    verdict.cause = VerdictCause::kNone;
    verdict.evidence.insert(verdict.evidence.begin(),
                            "The time went to the model's own work: the stacks show no large delay.");
    std::erase_if(verdict.advice, [](const Advice& advice) { return advice.is_guess; });
  }
}

// The model ran, and no GPU did anything.
std::optional<Verdict> explain_model_on_host(const JobAssessment& job, Verdict readings) {
  if (!job.code || !job.code->runs_model || readings.state != "idle" || job.gpus.empty() ||
      std::ranges::any_of(job.gpus, &GpuAssessment::did_work))
    return std::nullopt;
  readings.cause = VerdictCause::kHostCode;
  readings.evidence.emplace_back("The model ran all the same, so it was on the CPU.");
  if (job.code->busiest_step) readings.site = job.code->busiest_step->site;
  readings.advice = {
      job.vendor().phrase("Move the model and its batches to the GPU, or run this job without one.")};
  return readings;
}

// All that went wrong, the worst first.
std::vector<Verdict> find_troubles(const JobAssessment& job, const Verdict& readings,
                                   const std::vector<Finding>& findings, const TimeLosses& losses) {
  // In a run that died young, the shares say little.
  constexpr Millis kLongEnough = 5 * kMinute;
  std::vector<Verdict> troubles;
  const auto add = [&](std::optional<Verdict> trouble) {
    if (trouble) troubles.push_back(std::move(*trouble));
    return trouble.has_value();
  };
  add(explain_lost_gpus(job));
  std::optional<Verdict> hang = explain_hang(job, findings), crash = explain_crash(job);
  if (hang && readings.state == "hung" && !(job.code && job.code->stall)) {
    std::tie(hang->headline, hang->evidence) =
        std::pair(readings.headline, job.gpus.empty() ? hang->evidence : readings.evidence);
  }
  // A hang ends in errors, which are not its cause.
  const bool is_hang_first = hang && job.code && job.code->stall;
  const bool has_crashed = !is_hang_first && add(std::move(crash));
  if (has_crashed && troubles.back().cause == VerdictCause::kHang && hang)
    troubles.back().ranks = hang->ranks;
  const bool has_hung = add(std::move(hang));
  add(explain_divergence(findings));
  if (readings.cause == VerdictCause::kHardware) add(readings);
  if (has_hung || (has_crashed && job.lived.length() < kLongEnough)) return troubles;
  add(explain_straggler(job, findings));
  if (add(explain_model_on_host(job, readings))) return troubles;
  troubles.insert(troubles.end(), losses.large.begin(), losses.large.end());
  return troubles;
}

Verdict lead_with(const JobAssessment& job, const std::vector<Verdict>& troubles, const Verdict& readings) {
  constexpr Millis kHasWorked = 10 * kSecond;
  const bool died_at_once = job.failure && !job.job.from_log && job.lived.length() < kHasWorked;
  Verdict verdict = troubles.front();
  verdict.state = readings.state;
  verdict.advice.clear();
  for (const Verdict& trouble : troubles) {
    if (&trouble != troubles.data()) {
      verdict.evidence.push_back(trouble.headline);
      append(verdict.evidence, trouble.evidence);
    }
    take_advice(verdict, trouble);
  }
  const bool explains_time = std::ranges::any_of(troubles, [&](const Verdict& trouble) {
    return trouble.headline == readings.headline ||
           (trouble.cause != VerdictCause::kUnknown && trouble.cause != VerdictCause::kHardware);
  });
  if (!explains_time && !died_at_once && readings.state != "unknown" && readings.state != "out_of_memory") {
    verdict.evidence.push_back(readings.headline);
    if (troubles.front().cause == VerdictCause::kHardware) append(verdict.evidence, readings.evidence);
  }
  if (readings.state == "out_of_memory") append(verdict.evidence, readings.evidence);
  // What the hardware could do better still holds where it was kept at work.
  if (explains_time && is_one_of(readings.state, {"compute", "memory"})) {
    Verdict at_work = readings;
    std::erase_if(at_work.advice,
                  [](const Advice& advice) { return advice.cause == VerdictCause::kStartUp; });
    take_advice(verdict, at_work);
  }
  return verdict;
}

// What is broken comes before what is slow, and that by what it could gain.
void rank_advice(Verdict& verdict, bool is_sound) {
  if (!is_sound)
    std::erase_if(verdict.advice, [](const Advice& advice) { return advice.max_speedup == 1.0; });
  std::ranges::stable_sort(verdict.advice, std::greater(), [&](const Advice& advice) {
    const bool is_the_lead = advice.cause == VerdictCause::kUnknown ||
                             (advice.cause == verdict.cause && advice.cause != VerdictCause::kNone);
    const bool is_urgent = is_the_lead && (!advice.max_speedup || advice.cause == VerdictCause::kStraggler ||
                                           advice.cause == VerdictCause::kHardware);
    return std::pair(is_urgent, advice.max_speedup.value_or(0));
  });
}

}  // namespace

std::optional<double> speedup_without(double share) {
  constexpr double kNearlyAll = 0.99, kHundredths = 100;
  if (share <= 0 || share > kNearlyAll) return std::nullopt;
  return std::ceil(kHundredths / (1 - share)) / kHundredths;
}

std::string describe_speedup(double factor) {
  constexpr double kShownAsFactor = 1.2, kShownWhole = 10, kRoundingError = 1e-9;
  if (factor < kShownAsFactor)
    return fmt::format("{:.0f}% faster", std::ceil((factor - 1) * 100 - kRoundingError));
  return fmt::format("{:g} times as fast", factor >= kShownWhole
                                               ? std::ceil(factor)
                                               : std::ceil(factor * 10 - kRoundingError) / 10);
}

std::string Advice::sentence() const {
  return max_speedup > 1.0
             ? fmt::format("{} The run could be up to {}.", text, describe_speedup(*max_speedup))
             : text;
}

std::vector<std::string> Verdict::advice_sentences() const {
  std::vector<std::string> sentences;
  sentences.reserve(advice.size());
  for (const Advice& one : advice) sentences.push_back(one.sentence());
  return sentences;
}

TimeSpent job_time_spent(const JobAssessment& job) {
  TimeSpent spent;
  for (const GpuAssessment* gpu : job.working_gpus()) spent.add(gpu->timeline.time_spent());
  return spent;
}

Verdict judge(const JobAssessment& job, const Thresholds& limits, const std::vector<Finding>& findings) {
  auto [readings, idle_now, caveats] = judge_readings(job, limits);
  add_candidates(job, limits, readings);
  const TimeLosses losses = job.unseen_work ? TimeLosses() : explain_losses(job, readings, limits);
  const std::vector<Verdict> troubles = find_troubles(job, readings, findings, losses);
  Verdict verdict = troubles.empty() ? readings : lead_with(job, troubles, readings);
  std::tie(verdict.candidates, verdict.when_working) = std::pair(readings.candidates, readings.when_working);
  if (troubles.empty()) settle_cause(job, limits, verdict);
  // A job without GPUs has no other sign of starving.
  if (job.gpus.empty() && verdict.cause == VerdictCause::kDataLoading && !troubles.empty() &&
      is_one_of(verdict.state, {"idle", "busy", "serial", "unknown"}))
    verdict.candidates = {verdict.state = "starved"};
  if (verdict.cause == VerdictCause::kHang && job.gpus.empty()) verdict.candidates = {verdict.state = "hung"};
  if (troubles.empty() || (!losses.large.empty() && verdict.headline == losses.large.front().headline)) {
    for (const Verdict& loss : losses.small) {
      Verdict aside = loss;
      aside.advice.front().text = fmt::format("{} {}", describe_small_loss(loss), loss.advice.front().text);
      take_advice(verdict, aside);
    }
  }
  if (!idle_now.empty() && verdict.cause != VerdictCause::kHang) verdict.headline += " " + idle_now;
  append(verdict.evidence, caveats);
  rank_advice(verdict, troubles.empty() && losses.small.empty() && !job.failure);
  return verdict;
}

}  // namespace fw
