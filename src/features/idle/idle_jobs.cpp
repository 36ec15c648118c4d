#include "features/idle/idle_jobs.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/hardware/idle_clock.h"
#include "query/report/gpu_roster.h"
#include "query/series/checked_series.h"

namespace fw {
namespace {

constexpr Millis kRecordingDelay = 3 * kMinute;

// The stretch up to the last sample, in which each was exactly 0.
TimeRange silence_of(PointSpan points) {
  IdleClock activity;
  for (const Point& point : points) activity.take(point);
  return {activity.zero_since.value_or(points.back().time), points.back().time};
}

Result<IdleJob> look_at(Store& store, const Job& job, const std::vector<Document>& documents, TimeRange range,
                        Millis least, const Tariff& tariff) {
  GpuRoster roster(documents, {std::max(job.latest_launch, job.ending.time - kRecordingDelay), kForever});
  IdleJob found{.job = job, .gpus = static_cast<std::int64_t>(roster.size())};
  std::set<std::string> nodes;
  std::vector<std::string> keys;
  for (const Key key : kActivityKeys) keys.emplace_back(key.name());
  const auto read = read_checked_series(
      store, job, {.keys = keys, .range = range, .is_exact = true}, [&](const Subject& subject) {
        if (!is_gpu(subject.labels) || roster.inventory_of(subject.labels) == GpuInventory()) return;
        nodes.insert(label_value(subject.labels, label::kNode));
        std::optional<TimeRange> silence;
        Millis last_work = range.start;
        for (const Series& series : subject.series) {
          const PointSpan points = within(series.points, {range.start, kForever});
          if (points.empty()) continue;
          const auto work = std::find_if(points.rbegin(), points.rend(),
                                         [](const Point& point) { return point.value != 0; });
          if (work != points.rend()) last_work = std::max(last_work, work->time);
          if (!silence || points.back().time > silence->end) silence = silence_of(points);
          found.interval = std::max(found.interval, points.back().interval);
        }
        if (!silence || range.end - silence->end > std::max(kRecordingDelay, kGapIntervals * found.interval))
          return;
        silence->start = std::max(silence->start, last_work);
        if (silence->length() < least) return;
        if (roster.inventory_of(subject.labels).is_guessed()) {
          found.has_idle_guess = true;
          return;
        }
        const auto price = tariff.price_of(roster.inventory_of(subject.labels).name),
                   share = roster.share_of(subject.labels);
        if (price && share) found.cost_per_hour = found.cost_per_hour.value_or(0) + *price * *share;
        ++found.idle_gpus;
        found.idle = {std::max(found.idle.start, silence->start), std::min(found.idle.end, silence->end)};
      });
  found.nodes = std::ssize(nodes);
  return read ? Result(std::move(found)) : read.error();
}

Result<IdleJob> idle_part_of(Store& store, const Job& job, Millis least, Millis most, const Tariff& tariff,
                             Millis now) {
  const auto documents = store.documents(job);
  if (!documents) return documents.error();
  // Most jobs are busy, and a short look tells.
  constexpr Millis kGlance = 10 * kMinute;
  auto found = look_at(store, job, *documents, {std::max(job.latest_launch, now - kGlance), now},
                       std::min(least, kMinute), tariff);
  if (found && found->idle_gpus > 0)
    found = look_at(store, job, *documents, {std::max(job.latest_launch, now - most), now}, least, tariff);
  return found;
}

}  // namespace

Result<IdleJobs> find_idle_jobs(Store& store, Millis least, Millis most, const Tariff& tariff, Millis now,
                                const std::string& id_prefix) {
  IdleJobs all;
  for (Page page{kAllJobs};;) {
    const auto listed = store.jobs(
        {.id_prefix = id_prefix, .states = {JobState::kRunning}, .range = {now - kHour, kForever}}, page);
    if (!listed) return listed.error();
    all.problems.insert(all.problems.end(), listed->problems.begin(), listed->problems.end());
    for (const Job& job : listed->jobs) {
      if (job.recordings == 0) continue;
      auto found = idle_part_of(store, job, least, most, tariff, now);
      if (!found) all.problems.push_back(found.error().message);
      if (found && found->has_idle_guess)
        all.problems.push_back(fmt::format(
            "some GPUs of job {} are a guess, and are not judged. Its report says why", printable(job.id)));
      all.running += found && found->gpus > 0;
      if (found && found->idle_gpus > 0) all.jobs.push_back(std::move(*found));
    }
    if (listed->next.empty()) break;
    page.after = listed->next;
  }
  std::stable_sort(all.jobs.begin(), all.jobs.end(),
                   [](const IdleJob& a, const IdleJob& b) { return a.seconds() > b.seconds(); });
  return all;
}

}  // namespace fw
