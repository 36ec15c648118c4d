#include "analysis/verdict/readings_verdict.h"

#include <algorithm>

#include "analysis/code/code_assessment.h"
#include "analysis/verdict/gpu_explanations.h"
#include "analysis/verdict/host_verdict.h"
#include "analysis/verdict/server_verdict.h"
#include "analysis/verdict/step_end_readings.h"
#include "analysis/verdict/workload_verdict.h"
#include "core/base/text.h"

namespace fw {
namespace {

constexpr Millis kShortRun = kMinute, kNoticeablePause = 3 * kSecond;

// The share of the working GPUs' time that has readings.
double coverage_of(const JobAssessment& job, const TimeSpent& spent) {
  Millis held = 0;
  for (const GpuAssessment* gpu : job.working_gpus()) held += gpu->held;
  return held == 0 ? 1 : static_cast<double>(spent.total()) / static_cast<double>(held);
}

const char* run_or_range(const JobAssessment& job) { return job.is_whole_run() ? "the run" : "the range"; }

constexpr double kWhollyMeasured = 0.9;

// What the shares are of.
const char* whole_of(const JobAssessment& job, const TimeSpent& spent) {
  return coverage_of(job, spent) < kWhollyMeasured ? "the measured time" : run_or_range(job);
}

GpuCase make_case(const JobAssessment& job, GpuState state, const TimeSpent& spent,
                  const Thresholds& limits) {
  GpuCase result{.kind = job.job.kind,
                 .from_log = job.job.from_log,
                 .limits = limits,
                 .is_nvidia = job.vendor().is_nvidia()};
  std::vector<std::pair<GpuActivity, Millis>> parts;
  Millis most_starved = 0;
  int working = 0;
  for (const GpuAssessment& gpu : job.gpus) {
    working += gpu.unused ? 0 : 1;
    if (gpu.unused || !gpu.activity_by_state.contains(state)) continue;
    const Millis time = gpu.timeline.time_by_state()[state];
    parts.emplace_back(gpu.activity_by_state.at(state), time);
    if (gpu.host_while_starved && time > most_starved)
      std::tie(result.host, most_starved) = std::pair(gpu.host_while_starved, time);
  }
  result.activity = mean_activity(parts);
  add_job_facts(job, state, result);
  result.gpus = working == 1 ? "the GPU" : "the GPUs";
  if (working < std::ssize(job.gpus))
    result.gpus = working == 1 ? "the GPU in use" : fmt::format("the {} GPUs in use", working);
  result.share =
      fmt::format("{} of {}", percent(spent.share_of(spent.by_state.at(state))), whole_of(job, spent));
  if (job.is_snapshot()) result.share = "the one moment recorded";
  return result;
}

void add_the_rest(const JobAssessment& job, GpuState leader, const TimeSpent& spent, Verdict& verdict) {
  constexpr double kStateWorthNaming = 0.1, kEndWorthNaming = 0.05;
  std::multimap<Millis, std::string, std::greater<>> by_time;
  for (const auto& [state, time] : spent.by_state) {
    if (state != leader && spent.share_of(time) >= kStateWorthNaming)
      by_time.emplace(time, fmt::format("{} {}", state_name(state), percent(spent.share_of(time))));
  }
  for (const auto& [name, time] : {std::pair("start-up", spent.start_up), {"wind-down", spent.wind_down}}) {
    if (time > 0 && spent.share_of(time) >= kEndWorthNaming)
      by_time.emplace(time, fmt::format("{} {} ({})", name, percent(spent.share_of(time)),
                                        format_duration(time / std::ssize(job.working_gpus()))));
  }
  std::vector<std::string> others;
  for (auto& [time, words] : by_time) others.push_back(std::move(words));
  if (!others.empty()) verdict.evidence.push_back(fmt::format("The rest: {}.", join(others, ", ")));
}

// How long all the working GPUs of a running job have been idle, up to now.
Millis idle_until_now(const JobAssessment& job) {
  if (job.job.state != JobState::kRunning || job.lived.end < job.job.ending.time) return 0;
  Millis shortest = kForever;
  for (const GpuAssessment* gpu : job.working_gpus()) {
    const auto& spans = gpu->timeline.spans;
    const bool is_idle = !spans.empty() && spans.back().state == GpuState::kIdle && !gpu->has_trickle();
    shortest = std::min(shortest, is_idle ? spans.back().range.length() : 0);
  }
  return shortest == kForever ? 0 : shortest;
}

// Advice on how the GPUs work is beside the point while they do not.
void put_idleness_first(const JobAssessment& job, GpuState leader, const TimeSpent& spent,
                        ReadingsVerdict& result) {
  if (leader == GpuState::kIdle || leader == GpuState::kUnknown) return;
  Verdict& verdict = result.verdict;
  const bool is_fault = leader == GpuState::kHung || leader == GpuState::kThrottled;
  const auto advise = [&](std::string_view text, std::optional<double> gain) {
    if (!is_fault) verdict.advice.clear();
    verdict.advice.emplace_back(job.vendor().phrase(text), gain);
  };
  const bool awaits_people = job.job.kind == job_kind::kServing || job.job.kind == job_kind::kInteractive;
  const double ends = spent.share_of(spent.start_up + spent.wind_down);
  if (const Millis idle = idle_until_now(job); idle >= kNoticeablePause && !awaits_people) {
    result.idle_now =
        job.vendor().phrase(fmt::format("No GPU has worked for the last {}.", format_duration(idle)));
    advise(
        "Unless the job is saving or evaluating on the CPU, look for a worker that died or a wait. "
        "flopwatch stacks --now shows where Python is.",
        {});
  } else if (ends > 0.5) {
    const bool is_start = spent.start_up > spent.wind_down;
    advise(
        fmt::format(
            "Most of the time went to {}, with no work for a GPU. Shorten that, or do more work in one run.",
            is_start ? "start-up" : "winding down"),
        speedup_without(ends));
    if (is_start) verdict.advice.back().cause = VerdictCause::kStartUp;
    // Stacks tell a slow start from the one that every job has.
    if (!is_fault && !(job.code && job.code->runs_model))
      verdict.cause = is_start ? VerdictCause::kStartUp : VerdictCause::kUnknown;
  }
}

VerdictCause cause_of_state(GpuState state) {
  switch (state) {
    case GpuState::kHung: return VerdictCause::kHang;
    case GpuState::kThrottled: return VerdictCause::kHardware;
    case GpuState::kCommunication: return VerdictCause::kCommunication;
    case GpuState::kMemory:
    case GpuState::kCompute:
    case GpuState::kUnderfilled: return VerdictCause::kNone;
    default: return VerdictCause::kUnknown;
  }
}

void add_odd_gpus(const JobAssessment& job, GpuState leader, Verdict& verdict) {
  std::map<GpuState, std::vector<Labels>> by_state;
  for (const GpuAssessment& gpu : job.gpus) {
    if (!gpu.unused && gpu.state() != leader && gpu.state() != GpuState::kUnknown)
      by_state[gpu.state()].push_back(gpu.labels);
  }
  std::vector<std::string> groups;
  groups.reserve(by_state.size());
  for (const auto& [state, gpus] : by_state)
    groups.push_back(fmt::format("{} on {}", state_name(state), name_gpus(job, gpus)));
  if (!groups.empty())
    verdict.evidence.push_back(
        fmt::format("Not all {}s agree: the main state is {}.", job.vendor().noun, join(groups, "; ")));
}

void add_caveats(const JobAssessment& job, const TimeSpent& spent, std::vector<std::string>& caveats) {
  if (job.is_snapshot())
    caveats.emplace_back("One snapshot says little about a job. Give a log of a few minutes.");
  if (spent.by_state.empty() || job.is_snapshot()) return;
  if (const double coverage = coverage_of(job, spent); coverage < kWhollyMeasured)
    caveats.push_back(fmt::format("{} readings cover only {} of {}, and the percentages refer to that part.",
                                  job.vendor().noun, percent(coverage), run_or_range(job)));
  const Millis judged =
      total_time(spent.by_state) / std::ranges::count_if(job.working_gpus(), [](const GpuAssessment* gpu) {
        return !gpu->timeline.spans.empty();
      });
  if (judged < kShortRun)
    caveats.push_back(
        fmt::format("This verdict rests on only {}; a longer run may differ.", format_duration(judged)));
}

}  // namespace

ReadingsVerdict judge_readings(const JobAssessment& job, const Thresholds& limits) {
  if (job.unseen_work) {
    return {{"unknown",
             "No verdict: the work ran where flopwatch could not see it.",
             {fmt::format("{0} starts the program through a daemon or on another machine, so only {0} itself "
                          "was measured.",
                          job.unseen_work->launcher)},
             {job.unseen_work->advice}}};
  }
  const TimeSpent spent = job_time_spent(job);
  const GpuState state = leading_state(spent.by_state);
  const bool is_broken = state == GpuState::kHung || state == GpuState::kThrottled || job.was_oom_killed();
  if (job.workload.inference && job.job.kind == job_kind::kServing && !is_broken)
    return {judge_server(*job.workload.inference, job.is_snapshot(), limits)};
  if (auto verdict = judge_workload(job, limits)) return {*verdict};
  if (job.gpus.empty()) return {judge_host(job, limits)};
  if (auto starved = explain_unseen_waits(job, state, limits))
    return {
        *starved,
        "",
        {job.vendor().phrase("Readings of the GPU that are taken with each step miss the waits between.")}};
  Verdict verdict = state == GpuState::kUnknown ? explain_unknown(job)
                                                : explain(state, make_case(job, state, spent, limits));
  verdict = in_words_of(job.vendor(), std::move(verdict));
  verdict.state = state_name(state);
  verdict.cause = cause_of_state(state);
  if (state == GpuState::kStarved && job.job.kind != job_kind::kServing &&
      job.job.kind != job_kind::kInteractive) {
    const auto busy = make_case(job, state, spent, limits).activity.kernel_share();
    for (Advice& advice : verdict.advice) {
      if (busy && !advice.is_guess)
        advice.max_speedup = speedup_without(spent.share_of(spent.by_state.at(state)) * (1 - *busy));
    }
  }
  add_the_rest(job, state, spent, verdict);
  add_odd_gpus(job, state, verdict);
  ReadingsVerdict result{std::move(verdict)};
  put_idleness_first(job, state, spent, result);
  add_caveats(job, spent, result.caveats);
  return result;
}

}  // namespace fw
