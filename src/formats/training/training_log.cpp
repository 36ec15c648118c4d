#include "formats/training/training_log.h"

#include <cmath>

#include "core/workload.h"

namespace fw {
namespace {

constexpr std::string_view kHuggingFace = "Hugging Face Trainer";
constexpr std::int64_t kFewJsonLines = 3;

// Most of a long log is other chatter. Each framework's line has one of these.
bool may_be_a_step(std::string_view line) {
  return contains(line, "step") || contains(line, "iter") || contains(line, "'train_runtime'") ||
         line.starts_with("s:");
}

bool looks_like_step_line(std::string_view line) {
  return line.starts_with('{') && contains(lower(line), "\"step\"");
}

}  // namespace

std::pair<const Labels, StepTrack>* TrainingLog::track_of(const StepRecord& record) {
  constexpr std::size_t kMostRanks = 65536;
  const std::int64_t rank = record.rank.value_or(-1);
  if (const auto known = by_rank_.find(rank); known != by_rank_.end()) return known->second;
  if (by_rank_.size() >= kMostRanks) return nullptr;
  Labels labels =
      record.rank ? Labels{{label::kRank, std::to_string(rank)}} : Labels{{label::kOrigin, "log"}};
  if (!record.node.empty()) labels[label::kNode] = record.node;
  return by_rank_[rank] = &*tracks_.try_emplace(std::move(labels)).first;
}

void TrainingLog::take(StepRecord record, std::string_view producer, Trust trust) {
  if (trust < trust_) return;
  if (trust > trust_) {
    by_rank_.clear();
    tracks_.clear();
    ranks_at_nan_.clear();
    on_restart();
    stated_batch_ = model_lines_.batch();
  }
  // Hugging Face's bar is known to be its own only by the lines between.
  if (trust > trust_ || producer_ != kHuggingFace) producer_ = producer;
  trust_ = trust;
  auto* track = track_of(record);
  if (!track) return;
  // Ranks that all print a step can overtake one another.
  constexpr double kStraying = 2;
  const bool is_echo = !record.rank && record.step && last_step_ && *record.step < *last_step_ &&
                       *last_step_ - *record.step <= kStraying && *record.step > kStraying;
  if (is_echo) return;
  if (record.step) last_step_ = record.step;
  if (!record.batch && !record.rank) record.batch = stated_batch_;
  if (record.loss) {
    ranks_at_nan_.erase(record.rank);
    if (!std::isfinite(*record.loss)) ranks_at_nan_.insert(record.rank);
    if (!ranks_at_nan_.empty() && !facts_.contains("nan_step"))
      set_figure(facts_, "nan_step", last_step_.value_or(0));
  }
  if (json_lines_ > 0 && producer != kStepFile && track->second.is_new_step(record)) ++steps_beside_json_;
  if (track->second.is_new_step(record)) before_step(track->first, track->second);
  track->second.take(record);
}

bool TrainingLog::take_from(const Producer& producer, std::string_view line) {
  StepRecord record;
  if (!producer.read(line, record)) return false;
  if (!record.time && record.step) record.time = clock_.time_of(line);
  if (producer.name == kHuggingFace) bars_.confirm();
  if (producer.assumed_peak > 0 && last_producer_ != &producer)
    set_figure(facts_, model_field::kPeak, producer.assumed_peak);
  last_producer_ = &producer;
  // Its loss is welcome beside DeepSpeed's timer, which has none.
  take(std::move(record), trust_ == Trust::kTimer && producer.trust < trust_ ? producer_ : producer.name,
       producer.name == kHuggingFace && trust_ == Trust::kTimer ? trust_ : producer.trust);
  return true;
}

bool TrainingLog::take_closing_figures(std::string_view line) {
  const auto runtime = finite_after(line, "'train_runtime'");
  if (!runtime) return false;
  const auto rate = finite_after(line, "'train_steps_per_second'");
  if (last_step_ > 0.0 || rate > 0.0)
    set_figure(facts_, "mean_step_seconds", last_step_ > 0.0 ? *runtime / *last_step_ : 1 / *rate);
  set_figure(facts_, "samples_per_second", finite_after(line, "'train_samples_per_second'"));
  take({}, kHuggingFace, Trust::kBar);
  return true;
}

// Other logs have a JSON line now and then, for an evaluation. Such lines are the steps only if they keep
// coming.
void TrainingLog::take_json_line(StepRecord record) {
  ++json_lines_;
  if (has_steps() && producer_ != kStepFile &&
      (json_lines_ < kFewJsonLines || 2 * json_lines_ < steps_beside_json_))
    return;
  record.rank = record.rank.value_or(default_rank);
  take(std::move(record), kStepFile, Trust::kTimer);
}

bool TrainingLog::take_line(std::string_view line) {
  for (const UserPattern& pattern : patterns_) {
    StepRecord record;
    if (!pattern.read(line, record)) continue;
    if (!record.time) record.time = clock_.time_of(line);
    take(std::move(record), "your pattern", Trust::kUsersOwn);
    return true;
  }
  if (last_producer_ && take_from(*last_producer_, line)) return true;
  if (StepRecord record; looks_like_step_line(line) && read_step_line(line, record)) {
    take_json_line(std::move(record));
    return true;
  }
  if (trust_ >= Trust::kFramework && !may_be_a_step(line)) return false;
  for (const Producer& producer : producers()) {
    if (&producer != last_producer_ && take_from(producer, line)) return true;
  }
  if (take_closing_figures(line)) return true;
  const bool is_tentative = producer_ == kStepFile && json_lines_ < kFewJsonLines;
  if (StepRecord record; (trust_ <= Trust::kBar || is_tentative) && bars_.read(line, record)) {
    if (bars_.has_switched() || is_tentative) trust_ = Trust::kNone;

    take(std::move(record), contains(line, "v_num") ? "Lightning" : "tqdm", Trust::kBar);
    return true;
  }
  if (trust_ < Trust::kFramework) model_lines_.take(line);
  return false;
}

Labels TrainingLog::describe() const {
  Labels fields = model_lines_.model();
  fields.insert(facts_.begin(), facts_.end());
  fields["producer"] = producer_;
  if (facts_.contains("nan_step")) fields["nan_lasts"] = ranks_at_nan_.empty() ? "false" : "true";
  return fields;
}

}  // namespace fw
