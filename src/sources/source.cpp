#include "sources/source.h"

#include <utility>

namespace fw {

void Readings::add(const Labels& labels, Key key, std::optional<double> value, Millis interval) {
  if (!value) return;
  if (!is_possible(key.metric(), *value)) {
    ++tick.losses[loss::kImpossibleValue];
    return;
  }
  constexpr Millis kPrompt = 100;
  if (clock_ && !occasion.ending && clock_->now() - occasion.time > std::max(kPrompt, occasion.interval / 10))
    occasion.time = clock_->now();
  auto& batches = tick.batches;
  if (batches.empty() || batches.back().time != occasion.time || batches.back().interval != interval ||
      batches.back().labels != labels) {
    batches.push_back({labels, {}, occasion.time, interval});
  }
  batches.back().readings.push_back({&key.metric(), *value});
}

void Readings::add_event(const char* kind, Labels labels, std::string text) {
  tick.events.push_back(
      {.time = occasion.time, .kind = kind, .labels = std::move(labels), .text = std::move(text)});
}

std::optional<double> RateMeter::update(std::optional<double> total, Millis time) {
  constexpr Millis kTooShortToTell = 10;
  if (total && total_ && time - time_ < kTooShortToTell) return std::nullopt;
  const std::optional<double> before = std::exchange(total_, total);
  const Millis elapsed = time - std::exchange(time_, time);
  if (!total || !before || *total < *before) return std::nullopt;
  return (*total - *before) / to_seconds(elapsed);
}

std::optional<double> RateMeter::share(std::optional<double> seconds, Millis time) {
  const auto rate = update(seconds, time);
  return rate && *rate < 2 ? std::min(*rate, 1.0) : rate;
}

std::optional<double> ShareMeter::update(double part, double whole) {
  if (last_ && whole == last_->second) return std::nullopt;
  const auto before = std::exchange(last_, std::pair(part, whole));
  if (!before || whole < before->second) return std::nullopt;
  // The kernel's I/O wait can step back a little.
  return std::clamp((part - before->first) / (whole - before->second), 0.0, 1.0);
}

std::optional<Millis> SlowReading::due(const Occasion& occasion) {
  constexpr Millis kInterval = 10 * kSecond;
  if (!occasion.ending && occasion.time - last_ < kInterval - occasion.interval / 2) return std::nullopt;
  last_ = occasion.time;
  return occasion.interval ? std::max(occasion.interval, kInterval) : 0;
}

}  // namespace fw
