#include "analysis/training/training.h"

#include <algorithm>
#include <set>

#include "analysis/training/job_model.h"
#include "analysis/training/training_mfu.h"
#include "analysis/training/usual_step.h"

namespace fw {
namespace {

using Figure = std::optional<double>;

// A count that falls has begun again.
Figure lines_logged(PointSpan all, TimeRange range) {
  Figure total;
  for (const Point& point : within(all, range)) {
    const double before = &point == all.data() ? 0 : (&point - 1)->value;
    total = total.value_or(0) + (point.value >= before ? point.value - before : point.value);
  }
  return total;
}

// Steps that are done again after a restart count once. A fall to the very start is another epoch or run.
Figure steps_advanced(PointSpan all, TimeRange range) {
  const PointSpan points = within(all, range);
  if (points.size() < 2) return std::nullopt;
  double total = 0, highest = points[0].value, stride = 1;
  for (const Point& point : points.subspan(1)) {
    const double change = point.value - (&point - 1)->value;
    if (change > 0) stride = change;
    if (change < 0 && point.value <= 2 * stride) highest = 0;
    total += std::max(0.0, point.value - highest);
    highest = std::max(highest, point.value);
  }
  return total;
}

Points pace_of(const Subject& steps, TimeRange range) {
  for (const Key key : {Key("train_tokens"), Key("train_tokens_per_gpu"), Key("train_samples"),
                        Key("train_flops_reported"), Key("train_mfu_reported")}) {
    const auto usual = UsualStep(steps, range).figure(key);
    if (!(usual > 0.0)) continue;
    const PointSpan asked = within(steps.points(key.name()), range);
    Points pace(asked.begin(), asked.end());
    for (Point& point : pace) point.value /= *usual;
    return pace;
  }
  return {};
}

// A later attempt may have run on another node, and is then another subject. Of copies, the fullest counts.
void extend(StepHistory& history, const Subject& subject, TimeRange range) {
  const PointSpan steps = within(subject.points(Key("train_step").name()), range),
                  losses = within(subject.points(Key("train_loss").name()), range);
  if (steps.empty()) return;
  if (!within(history.steps, {steps.front().time, steps.back().time}).empty()) {
    if (steps.size() <= history.steps.size()) return;
    history = {};
  }
  for (const auto& [kept, more] : {std::pair(&history.steps, steps), {&history.losses, losses}}) {
    if (!more.empty())
      kept->insert(kept->begin() + static_cast<std::ptrdiff_t>(first_at(*kept, more[0].time)), more.begin(),
                   more.end());
  }
}

TimeRange time_covered(PointSpan points) {
  return points.empty() ? TimeRange{} : TimeRange{points.front().time, points.back().time};
}

// A rank that a restart moved to another node is still one rank. Its longer stay speaks for it.
StepFigures joined(const StepFigures& earlier, const StepFigures& later) {
  StepFigures both = earlier.logged > later.logged ? earlier : later;
  both.logged = *earlier.logged + *later.logged;
  both.last_step = later.last_step;
  both.loss = later.loss;
  both.time = {earlier.time.start, later.time.end};
  const double last = later.last_step.value_or(0), own = later.advanced.value_or(0) + 1;
  const bool began_anew = last - own <= 1;
  both.advanced =
      earlier.advanced.value_or(0) + (began_anew ? own : std::max(0.0, last - earlier.last_step.value_or(0)));
  return both;
}

StepFigures figures_of(const Subject& steps, TimeRange range, TimeRange span) {
  const auto points = [&](Key key) { return steps.points(key.name()); };
  const auto last = [&](Key key) {
    return within(points(key), range).empty() ? Figure() : within(points(key), range).back().value;
  };
  const UsualStep usual(steps, range);
  return {steps.labels,
          lines_logged(points("train_steps_logged"), range),
          last("train_step"),
          steps_advanced(points("train_step"), range),
          last("train_loss"),
          usual.seconds(),
          usual.figure("train_tokens"),
          usual.figure("train_tokens_per_gpu"),
          usual.figure("train_samples"),
          usual.figure("train_flops_reported"),
          usual.figure("train_mfu_reported"),
          usual.mean("train_data_wait"),
          usual.mean("train_data_throughput"),
          window_means_of(points("train_step_time"), span),
          window_means_of(points("train_data_wait"), span),
          usual.figure("train_data_wait"),
          time_covered(points("train_steps_logged"))};
}

// Ranks each tell their own share. What none of them tells comes from the log.
StepFigures job_figures(const std::vector<StepFigures>& ranks, StepFigures log) {
  using S = StepFigures;
  const auto fold = [&](Figure S::* field, Combine rule) {
    std::vector<double> values;
    double sum = 0;
    for (const StepFigures& rank : ranks) {
      if (rank.*field) values.push_back(*(rank.*field));
      sum += (rank.*field).value_or(0);
    }
    if (values.empty()) return;
    log.*field = rule == Combine::kSum    ? sum
                 : rule == Combine::kMean ? sum / static_cast<double>(values.size())
                                          : *std::max_element(values.begin(), values.end());
  };
  for (const auto field : {&S::logged, &S::last_step, &S::advanced}) fold(field, Combine::kMax);
  for (const auto field : {&S::loss, &S::seconds, &S::data_wait, &S::usual_wait}) fold(field, Combine::kMean);
  for (const auto field : {&S::tokens, &S::samples, &S::data_rate}) fold(field, Combine::kSum);
  return log;
}

void add_throughput(const StepFigures& steps, const ModelSpec& model, Training& training) {
  if (model.devices > 0.0) training.devices = model.devices;
  training.tokens_per_second = steps.tokens;
  training.tokens_per_gpu = steps.tokens_per_gpu;
  if (!steps.tokens && steps.tokens_per_gpu && training.devices)
    training.tokens_per_second = *steps.tokens_per_gpu * *training.devices;
  if (!training.tokens_per_second && training.samples_per_second && model.seq_len > 0.0)
    training.tokens_per_second = *training.samples_per_second * *model.seq_len;
  if (!steps.tokens_per_gpu && training.tokens_per_second && training.devices)
    training.tokens_per_gpu = *training.tokens_per_second / *training.devices;
}

// A logged step holds its own waits. This is the share of the time in which starved GPUs ran no kernel.
double starved_share(const JobAssessment& job) {
  WeightedMean idle;
  for (const GpuAssessment* gpu : job.working_gpus()) {
    const TimeSpent spent = gpu->timeline.time_spent();
    const auto time = spent.by_state.find(GpuState::kStarved);
    idle.add(time == spent.by_state.end()
                 ? 0
                 : spent.share_of(time->second) *
                       (1 - gpu->activity_by_state.at(GpuState::kStarved).kernel_share().value_or(1)),
             1);
  }
  return idle.value().value_or(0);
}

void add_yield(const JobAssessment& job, const StepFigures& steps, Training& training) {
  if (!steps.advanced || !steps.seconds || job.lived.length() <= 0) return;
  // A log's time begins after its first step, and a recording's before it.
  const double in_steps =
      (*steps.advanced + (job.job.from_log || job.lived.start > job.job.start ? 0 : 1)) * *steps.seconds;
  const double wall = to_seconds(job.lived.length()),
               diverged = !training.lost.empty() && training.lost.back().diverged
                              ? to_seconds(training.lost.back().time.length())
                              : 0;
  training.productive_share = std::clamp((in_steps - diverged) / wall, 0.0, 1.0) *
                              (1 - steps.usual_wait.value_or(steps.data_wait.value_or(0)));
  training.productive_share = std::min(*training.productive_share, 1 - starved_share(job));
  double joules = 0;
  for (const GpuAssessment* gpu : job.working_gpus())
    joules += gpu->energy && !gpu->energy->is_partial ? gpu->energy->joules : NAN;
  if (training.tokens_per_second && joules > 0 &&
      training.devices == static_cast<double>(job.working_gpus().size()))
    training.tokens_per_joule = *training.tokens_per_second * std::min(in_steps, wall) / joules;
}

}  // namespace

void TrainingHistory::take(const Subject& steps, TimeRange range, TimeRange span) {
  StepFigures figures = figures_of(steps, range, span);
  if (!figures.logged) return;
  if (steps.labels.contains(label::kRank)) {
    if (ranks_pace_.empty()) ranks_pace_ = pace_of(steps, range);
    if (ranks_.empty()) followed_rank_ = steps.labels.at(label::kRank);
    if (ranks_.empty()) ranks_gaps_ = gaps_between_steps(steps, range);
    if (steps.labels.at(label::kRank) == followed_rank_) extend(ranks_history_, steps, range);
    const auto [known, is_new] =
        place_of_rank_.try_emplace(label_value(steps.labels, label::kRank), ranks_.size());
    StepFigures* const same = is_new ? nullptr : &ranks_[known->second];
    if (same && same->time.end < figures.time.start) {
      *same = joined(*same, figures);
    } else if (same && figures.time.end < same->time.start) {
      *same = joined(figures, *same);
    } else {
      ranks_.push_back(std::move(figures));
    }
    return;
  }
  // A later origin is a better reading of the same output. Among ranks' copies, the fullest counts.
  const std::string origin = label_value(steps.labels, label::kOrigin),
                    known = label_value(log_.labels, label::kOrigin);
  if (natural_less(known, origin)) logs_history_ = {};
  if (!natural_less(origin, known)) extend(logs_history_, steps, range);
  if (origin == known ? figures.logged <= log_.logged : natural_less(origin, known)) return;
  log_ = std::move(figures);
  logs_pace_ = pace_of(steps, range);
  logs_gaps_ = gaps_between_steps(steps, range);
}

void TrainingHistory::finish(JobAssessment& job) {
  const TrainingInfo& logged = job.workload.logged;
  StepFigures steps = job_figures(ranks_, log_);
  // A recording has the job's stacks, which tell what is done between its steps.
  const auto gaps = steps.data_wait || !job.job.from_log ? std::nullopt
                    : ranks_.empty()                     ? logs_gaps_
                                                         : ranks_gaps_;
  if (gaps) steps.usual_wait = steps.seconds > gaps->own_seconds ? 1 - gaps->own_seconds / *steps.seconds : 0;
  Training training{.producer = logged.producer,
                    .steps = steps.logged,
                    .last_step = steps.last_step,
                    .step_seconds = steps.seconds,
                    .mean_step_seconds = logged.mean_step_seconds,
                    .loss = steps.loss,
                    .samples_per_second = steps.samples ? steps.samples : logged.samples_per_second,
                    .data_wait = steps.data_wait,
                    .reported_mfu = steps.mfu,
                    .nan_step = logged.nan_step,
                    .nan_lasts = logged.nan_lasts.value_or(false),
                    .pace = std::move(ranks_pace_.empty() ? logs_pace_ : ranks_pace_)};
  training.steps_done = steps.advanced;
  if (gaps) training.between_steps = gaps->share;
  if (training.nan_lasts) training.loss.reset();
  const StepHistory& history = ranks_history_.steps.empty() ? logs_history_ : ranks_history_;
  if (!history.steps.empty()) training.last_step_time = history.steps.back().time;
  training.lost = find_lost_steps(history, job.events, training.nan_lasts ? training.nan_step : std::nullopt);
  if (!training.step_seconds) training.step_seconds = training.mean_step_seconds;
  // A closing rate is a mean that includes evaluation, and must fit the usual step beside it.
  if (!steps.samples && training.samples_per_second && training.mean_step_seconds &&
      training.step_seconds > 0.0)
    *training.samples_per_second *= *training.mean_step_seconds / *training.step_seconds;
  std::set<std::string> nodes;
  for (const StepFigures& rank : ranks_) nodes.insert(label_value(rank.labels, label::kNode));
  if (steps.data_rate)
    training.data_rate_per_node =
        *steps.data_rate / static_cast<double>(std::max<std::size_t>(1, nodes.size()));

  const ModelSpec model = job_model(job);
  add_throughput(steps, model, training);
  add_yield(job, steps, training);
  add_mfu(job, model, steps, training);
  if (!training.producer.empty() ||
      (training.mfu && !job.workload.inference && job.job.kind != job_kind::kServing))
    job.workload.training = std::move(training);
  job.workload.ranks = std::move(ranks_);
}

}  // namespace fw
