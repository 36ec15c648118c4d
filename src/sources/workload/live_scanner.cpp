#include "sources/workload/live_scanner.h"

#include <algorithm>
#include <utility>

namespace fw {

LiveScanner::LiveScanner(const WatchedJob& job)
    : node_(job.node), start_(job.start), parsers_(job.workload.patterns) {
  // The steps of warming up must not vanish into a tick's mean.
  constexpr int kStepsKeptApart = 12;
  parsers_.training.default_rank = job.rank;
  parsers_.training.before_step = [this](const Labels& labels, StepTrack& track) {
    Told& told = told_[labels];
    if (told.line) told.stride = lines_ - *told.line;
    told.line = lines_;
    told.has_new_step = true;
    if (track.records_held() == 0 || told.steps_apart >= kStepsKeptApart) return;
    ++told.steps_apart;
    told.first_steps.push_back(track.drain());
  };
  // What is stored cannot be taken back, so the better reading goes under a new name.
  parsers_.training.on_restart = [this] {
    if (std::any_of(told_.begin(), told_.end(), [](const auto& entry) { return entry.second.time != 0; }))
      ++generation_;
    told_.clear();
  };
}

// A file's time is that of its last line. Where more follows a step than comes between two, the loop may have
// stopped long before, and its steps wait to be timed with the next.
void LiveScanner::mark_arrival(Millis since, Millis time) {
  constexpr Millis kTimesTheDoubt = 10;
  for (auto& [labels, track] : parsers_.training.tracks()) {
    Told& told = told_[labels];
    if (!std::exchange(told.has_new_step, false)) continue;
    const bool is_in_loop = lines_ == told.line || !told.stride || lines_ - *told.line < *told.stride;
    const bool is_near_enough = told.arrival && kTimesTheDoubt * (time - since) <= time - *told.arrival;
    if (!is_in_loop && !is_near_enough) continue;
    told.arrival = time;
    track.mark_arrival(time);
  }
}

// A step may take many ticks, so a point covers the time since the one before.
void LiveScanner::hand_over(Labels labels, const std::vector<Reading>& readings, Millis time, Millis& last,
                            Readings& out) const {
  if (readings.empty()) return;
  if (labels.contains(label::kRank)) labels.try_emplace(label::kNode, node_);
  if (labels.contains(label::kOrigin) && generation_ > 1)
    labels[label::kOrigin] = fmt::format("log {}", generation_);
  time = std::max({time, last + 1, start_});
  Batch batch{std::move(labels), {}, time, std::max<Millis>(1, time - std::max(last, start_))};
  last = time;
  for (const Reading& reading : readings) {
    if (is_possible(*reading.metric, reading.value)) {
      batch.readings.push_back(reading);
    } else {
      ++out.tick.losses[loss::kImpossibleValue];
    }
  }
  out.tick.batches.push_back(std::move(batch));
}

void LiveScanner::drain(Readings& out) {
  const Millis now = out.request.time;
  for (auto& [labels, track] : parsers_.training.tracks()) {
    Told& told = told_[labels];
    std::vector<std::vector<Reading>> points = std::exchange(told.first_steps, {});
    points.push_back(track.drain());
    const Millis from = std::max(told.time, now - out.request.interval);
    for (Millis i = 0; i < std::ssize(points); ++i)
      hand_over(labels, points[i], from + (now - from) * (i + 1) / std::ssize(points), told.time, out);
  }
  for (const Batch& batch : parsers_.inspector.drain())
    hand_over(batch.labels, batch.readings, now, collectives_told_[batch.labels], out);
  const bool is_over = out.request.ending && !out.request.ending->detached;
  for (Document& document : parsers_.drain_documents(is_over))
    out.tick.documents.push_back(std::move(document));
  const Millis told_at = is_over ? std::min(now, out.request.ending->time) : now;
  parsers_.endings.mark_time(told_at);
  auto [endings, details] = parsers_.endings.drain(
      is_over, lines_, is_over && out.request.ending->failed() ? std::optional(told_at) : std::nullopt);
  for (Document& document : details) out.tick.documents.push_back(std::move(document));
  for (Event& ending : endings) {
    ending.time = told_at;
    out.tick.events.push_back(std::move(ending));
  }
  add_losses(out.tick.losses, router_.drain_losses());
}

}  // namespace fw
