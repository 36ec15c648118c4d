#include "formats/training/training_log.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/job/document.h"
#include "core/limits/output.h"
#include "formats/training/lines/line_fields.h"
#include "formats/training/lines/plain_print.h"

namespace fw {
namespace {

constexpr std::string_view kHuggingFace = "Hugging Face Trainer", kPlainPrints = "plain prints",
                           kEpochLines = "plain prints of epochs";
constexpr std::int64_t kFewLines = 3;

// Each framework's line has one of these.
bool may_be_a_step(std::string_view line) {
  return has_key(line, "step") || has_key(line, "iter") || has_key(line, "'loss'") || line.starts_with("s:");
}

// No message is shorter, so nothing is glued to a line that is this near to its usual length.
bool is_about(std::size_t length, std::size_t usual) {
  constexpr std::size_t kSlack = 16;
  return length + kSlack > usual && length < usual + kSlack;
}

bool looks_like_step_line(std::string_view line) {
  return line.starts_with('{') && contains(lower(line), "\"step\"");
}

}  // namespace

TrainingLog::TrainingLog(std::vector<UserPattern> patterns) : patterns_(std::move(patterns)) {
  wants_leftovers = !patterns_.empty();
}

std::vector<std::string_view> TrainingLog::cues() const {
  std::vector<std::string_view> all = ModelLines::cues();
  all.insert(all.end(), {"step", "iter", "loss", " trl:", "grad_norm", "grad norm", "train_runtime"});
  all.insert(all.end(), std::begin(kBarCues), std::end(kBarCues));
  return all;
}

std::pair<const Labels, StepTrack>* TrainingLog::track_of(const StepRecord& record) {
  if (const auto known = by_rank_.find(record.rank); known != by_rank_.end()) return known->second;
  if (by_rank_.size() >= limit::kRanks.most) {
    limit::kRanks.count(losses);
    return nullptr;
  }
  Labels labels =
      record.rank ? Labels{{label::kRank, std::to_string(*record.rank)}} : Labels{{label::kOrigin, "log"}};
  if (!record.node.empty()) labels[label::kNode] = record.node;
  return by_rank_[record.rank] = &*tracks_.try_emplace(std::move(labels)).first;
}

void TrainingLog::restart() {
  by_rank_.clear();
  tracks_.clear();
  echoes_ = {};
  steps_of_producer_ = 0;
  progress_ = {progress_.steps, progress_.steps, progress_.reading + 1};
  on_restart();
  stated_batch_ = model_lines_.batch();
}

bool TrainingLog::is_of_run_followed(const StepRecord& record) {
  const auto step = record.is_bar ? Counters::Step::kOwn : counters_.judge(*record.step);
  if (step == Counters::Step::kOwnAfterMixture) restart();
  if (step == Counters::Step::kOwnAfterGap) mark_gap();
  return step != Counters::Step::kOthers;
}

void TrainingLog::take(StepRecord record, std::string_view producer, Trust trust, const Writer& writer) {
  if (trust < trust_) return;
  if (trust > trust_) {
    restart();
    divergence_ = {};
    counters_ = {};
  }
  // Hugging Face's bar is known to be its own only by the lines between.
  if (trust > trust_ || producer_ != kHuggingFace) producer_ = producer;
  trust_ = trust;
  add_losses(losses, record.losses);
  divergence_.take(record,
                   record.rank     ? *record.rank
                   : record.is_bar ? 0
                                   : writer.id,
                   record.step ? record.step : progress_.last_step);
  if (record.step && !record.rank && (echoes_.is_late(record, writer) || !is_of_run_followed(record))) return;
  auto* entry = track_of(record);
  if (!entry) return;
  auto& [labels, track] = *entry;
  if (!record.batch && !record.rank && trust != Trust::kEpochs) record.batch = stated_batch_;
  if (track.is_new_step(record)) {
    if (json_lines_ > 0 && producer != kStepFile) ++steps_beside_json_;
    before_step(labels, track);
  }
  track.take(record);
  // Of ranks that each have a track, the first speaks for all.
  if (!record.step || record.step == progress_.last_step || entry != by_rank_.begin()->second) return;
  if (record.step < progress_.last_step) progress_.run_start = progress_.steps;
  ++progress_.steps;
  ++steps_of_producer_;
  progress_.last_step = record.step;
  progress_.clock = track.clock().value_or(0);
}

void TrainingLog::add_to_step(const StepRecord& record, const Writer& writer) {
  if (producer_ != kStepFile)
    take({.loss = record.loss,
          .grad_norm = record.grad_norm,
          .tokens_rate = record.tokens_rate,
          .tokens_rate_per_gpu = record.tokens_rate_per_gpu,
          .samples_rate = record.samples_rate},
         producer_, trust_, writer);
}

// The program's own time stamp goes first, since a launcher's tells when a buffer was flushed.
void TrainingLog::date(const OutputLine& line, StepRecord& record) {
  if (record.time || !record.step) return;
  clock_.stamp(line.text, record);
  if (!record.time && !record.elapsed) clock_.stamp_by_launcher(line.writer.time, record);
}

bool TrainingLog::take_by_pattern(const OutputLine& line) {
  for (const UserPattern& pattern : patterns_) {
    StepRecord record;
    if (!pattern.read(line.text, record, losses)) continue;
    date(line, record);
    take(std::move(record), "your pattern", Trust::kUsersOwn, line.writer);
    return true;
  }
  return false;
}

bool TrainingLog::take_from(const Producer& producer, const OutputLine& line) {
  StepRecord record;
  if (!producer.read(line.text, record)) return false;
  date(line, record);
  if (producer.assumed_peak > 0 && last_producer_ != &producer)
    info_.model.peak_flops = producer.assumed_peak;
  last_producer_ = &producer;
  if (producer.name != kHuggingFace) {
    take(std::move(record), producer.name, producer.trust, line.writer);
  } else if (trust_ == Trust::kTimer || trust_ == Trust::kPlain) {
    add_to_step(record, {});  // DeepSpeed's timer has no loss.
  } else {
    take_bars_steps(bars_.pin_last(), kHuggingFace);
    take(std::move(record), kHuggingFace, producer.trust);
  }
  return true;
}

bool TrainingLog::take_closing_figures(std::string_view line) {
  const auto runtime = finite_after(line, "'train_runtime'");
  if (!runtime) return false;
  const auto rate = finite_after(line, "'train_steps_per_second'"), last = progress_.last_step;
  if (last > 0.0 || rate > 0.0) info_.mean_step_seconds = last > 0.0 ? *runtime / *last : 1 / *rate;
  keep_latest(info_.samples_per_second, finite_after(line, "'train_samples_per_second'"));
  take({}, kHuggingFace, Trust::kBar);
  return true;
}

// Other logs have a JSON line now and then, for an evaluation. Such lines are the steps only if they keep
// coming.
void TrainingLog::take_json_line(StepRecord record, const OutputLine& line) {
  ++json_lines_;
  if (has_steps() && producer_ != kStepFile &&
      (json_lines_ < kFewLines || 2 * json_lines_ < steps_beside_json_))
    return;
  record.rank = record.rank.value_or(line.writer.number().value_or(default_rank));
  if (!record.time) clock_.stamp_by_launcher(line.writer.time, record);
  take(std::move(record), kStepFile, Trust::kTimer);
}

// So far there are only a line or two, of a kind that any program prints now and then.
bool TrainingLog::is_tentative() const {
  if (producer_ == kStepFile) return json_lines_ < kFewLines;
  return (producer_ == kPlainPrints || producer_ == kEpochLines) && steps_of_producer_ < kFewLines;
}

void TrainingLog::take_bars_steps(ProgressBars::Steps steps, std::string_view producer) {
  if (steps.records.empty() || (trust_ > Trust::kBar && !is_tentative())) return;
  if (steps.replace_earlier || is_tentative()) trust_ = Trust::kNone;
  const std::int64_t before = progress_.steps;
  for (StepRecord& record : steps.records) take(std::move(record), producer, Trust::kBar);
  if (progress_.steps != before) prints_since_bar_moved_.clear();
}

bool TrainingLog::take_bar(const OutputLine& line) {
  const auto bar = find_bar(line.text);
  if (!bar) return false;
  if (trust_ == Trust::kNone || trust_ == Trust::kBar || is_tentative())
    take_bars_steps(bars_.take(*bar), has_key(bar->figures, "v_num") ? "Lightning" : "tqdm");
  return true;
}

void TrainingLog::take_print(StepRecord record, bool counts_steps, const Writer& writer) {
  take(std::move(record), counts_steps ? kPlainPrints : kEpochLines,
       counts_steps ? Trust::kPlain : Trust::kEpochs, writer);
}

// The bar has the clock, and the print the loss. But prints that go on while it stands still are the steps.
void TrainingLog::take_print_beside_bar(const StepRecord& record, bool counts_steps, const Writer& writer) {
  std::vector<StepRecord>& held = prints_since_bar_moved_;
  if (!bars_.may_count(*record.step)) {
    if (held.empty() || held.back().step != record.step) held.push_back(record);
    if (std::ssize(held) >= kFewLines || (counts_steps && bars_.was_something_else(*record.step))) {
      trust_ = Trust::kNone;
      for (StepRecord& print : std::exchange(held, {})) take_print(std::move(print), counts_steps, writer);
      return;
    }
  }
  bars_.confirm();
  if (!bars_.shows_loss() || !std::isfinite(record.loss.value_or(0))) {
    add_to_step(record, writer);
  } else if (record.tokens_rate || record.tokens_rate_per_gpu || record.samples_rate) {
    StepRecord rates = record;
    rates.loss = rates.grad_norm = std::nullopt;
    add_to_step(rates, writer);
  }
}

bool TrainingLog::take_plain_print(const OutputLine& line) {
  constexpr std::size_t kSurelyADump = 2000;
  if (line.text.size() > kSurelyADump) return false;
  const PlainPrint print = read_plain_print(line.text);
  if (!print.loss && !(print.grad_norm && print.step)) return false;
  StepRecord record{.step = print.step ? print.step : print.epoch,
                    .loss = print.loss,
                    .grad_norm = print.grad_norm,
                    .tokens_rate = print.tokens_rate,
                    .tokens_rate_per_gpu = print.tokens_rate_per_gpu,
                    .samples_rate = print.samples_rate};
  if (!record.step) {
    // "Loss is nan, stopping training".
    if (!has_steps() || std::isfinite(*print.loss)) return false;
    add_to_step(record, line.writer);
    return true;
  }
  if (prints_.is_cut(line)) {
    ++losses[loss::kUnfinishedLine];
    return true;
  }
  if (prints_.is_outranked(print)) return true;
  date(line, record);
  if (!print.step && print.within_epoch && !print.samples_rate)
    record.samples_rate = prints_.samples_rate(*print.within_epoch, record);
  // What a loop times itself may leave out the wait for data.
  if (print.step) (record.time || record.elapsed ? record.claimed_seconds : record.seconds) = print.seconds;
  prints_.add_durations(print, record);
  if (producer_ == kStepFile && is_tentative() && print.step) trust_ = Trust::kNone;
  if (trust_ == Trust::kBar) {
    take_print_beside_bar(record, print.step.has_value(), line.writer);
  } else if (trust_ == Trust::kTimer && print.step) {
    add_to_step(record, line.writer);
  } else {
    take_print(std::move(record), print.step.has_value(), line.writer);
  }
  return true;
}

void TrainingLog::learn_length(const OutputLine& line) {
  constexpr int kEnoughToTell = 8;
  if (!is_about(line.text.size(), usual_length_)) {
    usual_length_ = line.text.size();
    lines_of_that_length_ = 0;
  }
  lines_of_that_length_ = std::min(lines_of_that_length_ + 1, kEnoughToTell);
  has_prefix_ = line.writer.id != 0 || !line.writer.time.empty();
  wants_first_look = lines_of_that_length_ == kEnoughToTell && last_producer_->trust == Trust::kFramework &&
                     patterns_.empty();
}

// A framework's lines are most of a long log, and need not be searched for anything else.
bool TrainingLog::take_first(const OutputLine& line) {
  return is_about(line.text.size(), usual_length_) && line.end == Line::End::kNewline &&
         has_prefix_ == (line.writer.id != 0 || !line.writer.time.empty()) &&
         take_from(*last_producer_, line);
}

bool TrainingLog::take(const OutputLine& line) {
  const std::string_view text = line.text;
  last_tried_ = line.number;
  if (take_by_pattern(line)) return true;
  if (last_producer_ && take_from(*last_producer_, line)) {
    learn_length(line);
    return true;
  }
  if (StepRecord record; looks_like_step_line(text) && read_step_line(text, record)) {
    take_json_line(std::move(record), line);
    return true;
  }
  if (may_be_a_step(text)) {
    for (const Producer& producer : producers()) {
      if (&producer != last_producer_ && take_from(producer, line)) return true;
    }
  }
  if (take_closing_figures(text) || take_bar(line)) return true;
  if (trust_ >= Trust::kFramework) return false;
  if (take_plain_print(line)) return true;
  model_lines_.take(text);
  return false;
}

void TrainingLog::mark_gap() {
  for (auto& [labels, track] : tracks_) track.mark_gap();
  bars_.mark_gap();
  prints_since_bar_moved_.clear();
}

std::vector<Document> TrainingLog::drain() {
  if (!has_steps()) return {};
  TrainingInfo info = info_;
  overlay(info.model, model_lines_.model());
  info.producer = producer_;
  divergence_.describe(info);
  Document document = to_document(info);
  // What is stored cannot be taken back, only replaced by empty fields.
  if (std::exchange(has_told_nan_, has_told_nan_ || info.nan_step)) {
    for (const auto& [name, text] : to_fields(TrainingInfo{.nan_step = 0, .nan_lasts = false}))
      document.fields.try_emplace(name);
  }
  if (std::exchange(told_, document.fields) == document.fields) return {};
  return {std::move(document)};
}

}  // namespace fw
