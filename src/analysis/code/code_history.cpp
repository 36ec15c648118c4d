#include "analysis/code/code_history.h"

#include <algorithm>
#include <cmath>

namespace fw {
namespace {

constexpr Millis kTimelineSteps = 600;
constexpr Key kPhaseKeys[] = {"phase_start_up",      "phase_compilation", "phase_data",       "phase_step",
                              "phase_communication", "phase_checkpoint",  "phase_evaluation", "phase_other"};

}  // namespace

CodeHistory::CodeHistory(const JobAssessment& job)
    : job_(job), gpus_(job), timeline_step_((job.lived.length() / kTimelineSteps / kSecond + 1) * kSecond) {}

void CodeHistory::take(const StackProfile& profile, bool is_from_start) {
  ranks_.take(profile, is_from_start);
  starved_in_ = {};
  interpret_stacks(profile, is_from_start,
                   [&](const StackInterval& interval, const StackCount& count, const StackMeaning& meaning) {
                     add(profile.node, interval, count, meaning);
                   });
}

void CodeHistory::add(const std::string& node, const StackInterval& whole, const StackCount& all,
                      const StackMeaning& meaning) {
  const TimeRange time{std::max(whole.time.start, job_.lived.start),
                       std::min(whole.time.end, job_.lived.end)};
  if (time.length() <= 0) return;
  const double part = static_cast<double>(time.length()) / static_cast<double>(whole.time.length());
  StackCount count = all;
  count.seconds *= part;
  count.samples = static_cast<std::uint32_t>(std::lround(all.samples * part));
  samples_ += count.samples;
  lines_[{count.role, meaning.phase}].add(count, meaning);
  loader_.add({time}, count, meaning);
  if (count.role != ThreadRole::kMain) return;
  if (std::exchange(starved_in_, time) != time) starved_share_ = gpus_.starved_share(node, time);
  main_.add(count, meaning, gpus_.is_known(), starved_share_);
  seconds_[meaning.phase] += count.seconds;
  add_to_timeline(time, meaning.phase, count.seconds);
  runs_model_ |= meaning.is_in_model;
  trains_ |= meaning.is_in_backward;
  LastSeen& last = last_seen_[count.rank];
  if (meaning.site && std::pair(time.end, count.seconds) > std::pair(last.time, last.seconds))
    last = {time.end,
            count.seconds,
            {{count.rank}, meaning.site, meaning.calling, meaning.phase, meaning.activity}};
}

void CodeHistory::add_to_timeline(TimeRange time, Phase phase, double seconds) {
  const Millis origin = job_.lived.start;
  for (Millis step = (time.start - origin) / timeline_step_; origin + step * timeline_step_ < time.end;
       ++step) {
    const Millis shared =
        time.overlap({origin + step * timeline_step_, origin + (step + 1) * timeline_step_});
    timeline_[step][phase] += seconds * static_cast<double>(shared) / static_cast<double>(time.length());
  }
}

void CodeHistory::take_phase_series() {
  if (samples_ > 0) return;
  for (const WorkerAssessment& worker : job_.workers) {
    ByPhase seconds;
    for (const PhaseInfo& one : kPhases) {
      const Key key = kPhaseKeys[static_cast<std::size_t>(one.phase)];
      seconds[one.phase] = worker.metrics.mean(key).value_or(0) * to_seconds(job_.lived.length()) *
                           worker.metrics.get(key, &Statistics::coverage).value_or(0);
      seconds_[one.phase] += seconds[one.phase];
    }
    if (seconds.total() > 0) main_.add(seconds);
  }
  runs_model_ = seconds_[Phase::kStep] > 0;
}

std::vector<HotLine> CodeHistory::hot_lines() const {
  std::map<ThreadRole, double> seconds;
  for (const auto& [key, tally] : lines_) seconds[key.first] += tally.seconds;
  std::vector<HotLine> all;
  for (const auto& [key, tally] : lines_)
    std::ranges::move(tally.lines(key.first, seconds[key.first]), std::back_inserter(all));
  // What a helper thread does all the time seldom matters.
  std::ranges::stable_sort(all, std::greater(), [](const HotLine& line) {
    return std::pair(line.role != ThreadRole::kOther, line.share);
  });
  return all;
}

// A job that was requeued has time in which nothing of it ran.
double CodeHistory::coverage() const {
  double recorded = 0;
  for (const WorkerAssessment& worker : job_.workers)
    recorded = std::max(recorded, worker.metrics.get("process_count", &Statistics::coverage).value_or(0));
  const bool ran_throughout = job_.job.latest_launch <= job_.job.start || recorded == 0;
  const double run = to_seconds(job_.lived.length()) * (ran_throughout ? 1 : recorded);
  return std::min(1.0, main_.seconds() / static_cast<double>(main_.ranks.size()) / run);
}

CodeAssessment CodeHistory::finish(const Thresholds& limits) const {
  CodeAssessment code{
      .samples = samples_, .lines = hot_lines(), .runs_model = runs_model_, .trains = trains_};
  if (seconds_.total() <= 0) return code;
  code.coverage = coverage();
  for (const PhaseInfo& one : kPhases) code.shares[one.phase] = seconds_[one.phase] / seconds_.total();
  for (const auto& [step, seconds] : timeline_) {
    const Millis start = job_.lived.start + step * timeline_step_;
    code.timeline.push_back({{start, std::min(start + timeline_step_, job_.lived.end)}, seconds});
  }
  for (const auto& [rank, last] : last_seen_) {
    if (last.at.site) code.last_seen.push_back(last.at);
  }
  code.slow_ranks = ranks_.slow_ranks(job_, limits);
  code.stall = ranks_.stall(job_, limits);
  if (code.slow_ranks && code.slow_ranks->slow.activity == Activity::kLoaderWait)
    code.slow_ranks_loader = loader_.line_of(code.slow_ranks->slow.ranks.front());
  code.loader = loader_.finish(main_);
  code.busiest_step = main_.of(VerdictCause::kNone).hottest();
  const double straggling = code.slow_ranks ? code.slow_ranks->share : 0;
  code.most_straggling =
      std::min(1.0, straggling + 2 * sampling_error(straggling, main_.ranks.begin()->second.samples));
  code.lost = find_lost_time(main_, samples_ > 0 ? gpus_ : GpuIdleness({}), code.coverage, straggling);
  const double after_start_up = main_.seconds_after_start_up() / main_.seconds() * code.coverage;
  code.productive_share = after_start_up - straggling;
  for (const LostTime& lost : code.lost) {
    if (lost.cause != VerdictCause::kStartUp) code.productive_share -= lost.share;
    if (lost.cause == VerdictCause::kDataLoading) code.data_wait = std::min(1.0, lost.share / after_start_up);
  }
  code.productive_share = std::max(0.0, code.productive_share);
  return code;
}

void add_figures_from_stacks(JobAssessment& job) {
  if (!job.code || !job.code->speaks_for_job() || !job.code->runs_model) return;
  std::optional<Training>& training = job.workload.training;
  if (!training && !job.code->trains) return;
  if (!training) training.emplace();
  if (!training->data_wait) training->data_wait = job.code->data_wait;
  // Steps that are logged hold their own checkpoints and waits.
  training->productive_share = std::min(training->productive_share.value_or(1), job.code->productive_share);
}

}  // namespace fw
