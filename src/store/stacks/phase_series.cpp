#include "store/stacks/phase_series.h"

#include <algorithm>
#include <utility>

#include "core/code/stack_meaning.h"
#include "core/metrics/catalogue.h"
#include "store/recording/column_codec.h"

namespace fw {
namespace {

constexpr CountedStacks::Room kLiveRoom{.weight = 4096, .counts = 16'384};

void add_all(const CountedStacks& from, CountedStacks& to) {
  StackCopier copier(from.tree(), to.tree());
  for (const auto& interval : from.intervals()) to.add(interval, copier);
}

// A minute, or longer where a profile's intervals would give more pieces than 45 days do.
double piece_length(const StackProfile& profile) {
  constexpr double kPiecesInProfile = 65'536;
  double length = 0;
  for (const StackInterval& interval : profile.intervals)
    length += static_cast<double>(std::max<Millis>(0, interval.time.length()));
  return std::max<double>(kMinute, length / kPiecesInProfile);
}

// From the first step to the end of `batches`.
Millis time_since_first_step(const std::vector<Batch>& batches) {
  const auto first = std::find_if(batches.begin(), batches.end(), [](const Batch& batch) {
    return batch.readings[static_cast<std::size_t>(Phase::kStep)].value > 0;
  });
  return first == batches.end() ? 0 : batches.back().time - first->time;
}

}  // namespace

std::vector<std::string> phase_keys() {
  std::vector<std::string> keys;
  keys.reserve(kPhases.size());
  for (const PhaseInfo& phase : kPhases) keys.push_back("phase_" + std::string(phase.key));
  return keys;
}

Labels phase_labels(const RecordingFacts& facts) {
  return {{label::kNode, facts.node},
          {label::kWorker, facts.worker.empty() ? facts.node : facts.worker},
          {label::kPart, facts.recording}};
}

std::vector<Batch> phase_batches(const StackProfile& profile, bool is_from_start, const Labels& labels,
                                 Millis after) {
  constexpr double kPiecesInInterval = 1440;  // A damaged file can claim any length.
  const double piece = piece_length(profile);
  std::vector<ByPhase> seconds(profile.intervals.size());
  interpret_stacks(profile, is_from_start,
                   [&](const StackInterval& interval, const StackCount& count, const StackMeaning& meaning) {
                     if (count.role == ThreadRole::kMain)
                       seconds[&interval - profile.intervals.data()][meaning.phase] += count.seconds;
                   });
  std::vector<const Metric*> metrics;
  for (const std::string& key : phase_keys()) metrics.push_back(find_metric(key));
  std::vector<Batch> batches;
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    const TimeRange time = profile.intervals[i].time;
    const double total = seconds[i].total();
    if (time.end <= after || total <= 0) continue;
    Batch batch{labels};
    for (std::size_t phase = 0; phase < kPhases.size(); ++phase) {
      const double step = metrics[phase]->precision;
      batch.readings.push_back(
          {metrics[phase], restore(quantize(seconds[i][kPhases[phase].phase] / total, step), step)});
    }
    const auto pieces =
        static_cast<Millis>(std::clamp(static_cast<double>(time.length()) / piece, 1.0, kPiecesInInterval));
    batch.interval = time.length() / pieces;
    for (Millis left = pieces - 1; left >= 0; --left) {
      batch.time = time.end - left * batch.interval;
      batches.push_back(batch);
    }
  }
  return batches;
}

std::vector<Series> phase_series(const StackProfile& profile, bool is_from_start, const Labels& labels) {
  std::vector<Series> all;
  for (const Batch& batch : phase_batches(profile, is_from_start, {})) {
    for (std::size_t i = 0; i < batch.readings.size(); ++i) {
      const auto& [metric, value] = batch.readings[i];
      if (i == all.size())
        all.push_back({{std::string(metric->key), metric->kind, metric->precision, labels}, {}});
      all[i].points.push_back({batch.time, value, batch.interval});
    }
  }
  return all;
}

void LivePhases::add(const StackProfile& profile) {
  std::vector<StackInterval> intervals = profile.intervals;
  for (StackInterval& interval : intervals)
    std::erase_if(interval.counts, [](const StackCount& count) { return count.role != ThreadRole::kMain; });
  waiting_.add(profile, intervals);
  if (waiting_.tree().weight() > 2 * kLiveRoom.weight || waiting_.counts() > 2 * kLiveRoom.counts)
    waiting_.fit(kLiveRoom);
}

std::vector<Batch> LivePhases::waiting_batches(bool is_from_start, const Labels& labels) const {
  CountedStacks all = given_;
  add_all(waiting_, all);
  return phase_batches(std::move(all).into_profile(""), is_from_start, labels,
                       given_.intervals().empty() ? -kForever : given_.intervals().back().time.end);
}

void LivePhases::retire_waiting() {
  add_all(std::exchange(waiting_, {}), given_);
  given_.coarsen(kForever);
  given_.fit(kLiveRoom);
}

std::vector<Batch> LivePhases::take(bool is_from_start, const Labels& labels, Millis now) {
  // An engine refuses samples that are much older than the last of these.
  constexpr Millis kLookEvery = 15 * kSecond, kStepsToSee = kMinute, kPatience = 15 * kMinute;
  if (waiting_.intervals().empty()) return {};
  const TimeRange time{waiting_.intervals().front().time.start, waiting_.intervals().back().time.end};
  // A job can go on long after its Python.
  if (now - time.end > 2 * kMinute) return take_all(is_from_start, labels);
  if (time.end < std::max(looked_at_, time.start) + kLookEvery) return {};
  looked_at_ = time.end;
  std::vector<Batch> batches = waiting_batches(is_from_start, labels);
  const bool may_be_start_up = is_from_start && given_.intervals().empty();
  if (may_be_start_up && time_since_first_step(batches) < kStepsToSee && time.length() < kPatience) return {};
  retire_waiting();
  return batches;
}

std::vector<Batch> LivePhases::take_all(bool is_from_start, const Labels& labels) {
  std::vector<Batch> batches = waiting_batches(is_from_start, labels);
  retire_waiting();
  return batches;
}

}  // namespace fw
