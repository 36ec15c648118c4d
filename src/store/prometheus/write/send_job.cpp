#include "store/prometheus/write/send_job.h"

#include <algorithm>

#include "os/process/clock.h"
#include "store/prometheus/engine.h"
#include "store/prometheus/names.h"
#include "store/prometheus/promql.h"
#include "store/prometheus/write/delivery.h"
#include "store/prometheus/write/recording_sender.h"

namespace fw {
namespace {

Result<void> post(const EngineOptions& options, WriteRequest& request) {
  constexpr int kTries = 4;
  if (request.samples() == 0) return {};
  const std::string body = std::exchange(request, {}).compressed();
  for (int tries = 1;; ++tries) {
    const Delivery delivery = deliver(options, body);
    if (delivery.outcome == Delivery::Outcome::kTaken) return {};
    if (delivery.outcome == Delivery::Outcome::kNever)
      return fail(
          "{}. Prometheus takes samples that are over an hour old only within its out_of_order_time_window",
          delivery.cause);
    if (tries == kTries) return Error{delivery.cause};
    sleep_for(kSecond * tries * tries / 4);
  }
}

// VictoriaMetrics shows samples a few seconds after it takes them, and drops those outside its retention
// without a word.
Result<void> wait_until_shown(const EngineOptions& options, const RecordingFacts& facts, const char* name,
                              TimeRange range) {
  constexpr Millis kPatience = 30 * kSecond;
  Engine engine(options, wall_time());
  const std::string selector = engine.selector({name}, label_is(kRecordingLabel, facts.recording));
  for (const Millis deadline = time_since_boot() + kPatience; engine.samples(selector, range).empty();
       sleep_for(kSecond / 4)) {
    if (auto outcome = engine.take_outcome(); !outcome) return outcome;
    if (time_since_boot() > deadline)
      return fail("{} took the samples of {}, but does not show them. Is that within its retention?",
                  options.url->authority(), format_local_time(range.start));
  }
  return {};
}

}  // namespace

Result<void> send_job(Store& from, const Job& job, const RecordingFacts& facts,
                      const EngineOptions& options) {
  constexpr std::size_t kSamplesInRequest = 20'000;
  // All series advance together, since Prometheus refuses what is an hour behind its newest.
  constexpr Millis kSlice = 20 * kMinute;
  if (!job.dated)
    return fail("an engine needs dates, and the log has none. Say when it begins with --log-start");
  if (job.ending.time > wall_time() + 5 * kMinute)
    return fail(
        "the job ends in the future, at {}, and would keep the engine from taking present samples. Is TZ "
        "right?",
        format_local_time(job.ending.time));
  const auto events = from.events(job);
  const auto documents = from.documents(job);
  if (!events || !documents) return events ? documents.error() : events.error();
  std::vector<Series> all;
  const SubjectVisitor keep = [&](Subject subject) {
    std::move(subject.series.begin(), subject.series.end(), std::back_inserter(all));
  };
  auto read = from.series(job, {.is_exact = true}, keep);
  // Recordings give the phases only when they are asked for by name.
  const auto is_phase = [](const Series& series) { return series.info.key == Key("phase_step").name(); };
  if (read && std::none_of(all.begin(), all.end(), is_phase))
    read = from.series(job, {.keys = phase_keys(), .is_exact = true}, keep);
  if (!read) return read;

  WriteRequest samples, records;
  RecordingSender sender(facts, options, samples, records);
  static_cast<void>(sender.write({.events = *events, .documents = *documents, .losses = job.losses}));
  Millis next = job.start;
  for (const Series& series : all) next = std::min(next, series.points.front().time);
  const Millis first = next;
  while (next != kForever) {
    const TimeRange slice{next, next + kSlice};
    for (Millis time = slice.start; time <= std::min(slice.end, std::max(job.ending.time, slice.start));
         time += kMinute)
      sender.add_presence(time);
    next = kForever;
    for (const Series& series : all) {
      sender.add_series(series.info, within(series.points, slice));
      if (const std::size_t rest = first_at(series.points, slice.end + 1); rest < series.points.size())
        next = std::min(next, series.points[rest].time);
      if (auto sent = samples.samples() >= kSamplesInRequest ? post(options, samples) : Result<void>(); !sent)
        return sent;
    }
    if (auto sent = post(options, samples); !sent) return sent;
  }
  if (auto shown = wait_until_shown(options, facts, engine_name::kRecorded, {first, first}); !shown)
    return shown;
  static_cast<void>(sender.finish(job.ending));
  const Millis last_record = records.newest();
  for (WriteRequest* request : {&samples, &records}) {
    if (auto sent = post(options, *request); !sent) return sent;
  }
  return wait_until_shown(options, facts, engine_name::kRecord, {last_record, last_record});
}

}  // namespace fw
