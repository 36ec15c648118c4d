#include "record/agent/told_oom_kills.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "core/base/text.h"
#include "core/metrics/catalogue.h"
#include "os/files/access.h"
#include "os/files/files.h"

namespace fw {

ToldOomKills::ToldOomKills(std::string path) : path_(std::move(path)) {
  const std::string saved = read_trusted_file(path_).value_or("");
  const auto words = split(saved, ' ');
  if (words.size() != 2) return;
  counted_ = parse_number(words[0]).value_or(0);
  last_ = last_of_earlier_agents_ = parse_integer(words[1]).value_or(-kForever);
}

void ToldOomKills::drop_retold_counts(Tick& usage) {
  const double before = counted_;
  for (const Batch& batch : usage.batches) {
    for (const Reading& reading : batch.readings) {
      if (reading.metric != &Key("oom_kills").metric() || reading.value == counted_) continue;
      counted_ = reading.value;
      last_ = batch.time;
      save();
    }
  }
  if (counted_ == before)
    std::erase_if(usage.events, [](const Event& event) { return event.kind == event_kind::kOomKill; });
}

void ToldOomKills::drop_retold_reports(Tick& tick) {
  constexpr Millis kTeardown = 10 * kSecond;  // A container ends some time after the kill.
  std::erase_if(tick.events, [&](const Event& event) {
    return event.kind == event_kind::kOomKill && event.time <= last_of_earlier_agents_ + kTeardown;
  });
  for (const Event& event : tick.events) {
    if (event.kind != event_kind::kOomKill || event.time <= last_) continue;
    last_ = event.time;
    save();
  }
}

void ToldOomKills::forget() const { std::remove(path_.c_str()); }

void ToldOomKills::save() const {
  static_cast<void>(replace_file(path_, fmt::format("{} {}", counted_, last_), Durability::kCacheOnly));
}

}  // namespace fw
