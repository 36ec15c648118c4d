#include "features/alerts/live_alerts.h"

#include <algorithm>

#include "core/metrics/catalogue.h"
#include "features/alerts/live_stalls.h"
#include "features/alerts/rules/outage_alerts.h"
#include "features/alerts/rules/step_values.h"
#include "store/memory_store.h"

namespace fw {
namespace {

class LiveAlerts : public Sink {
 public:
  LiveAlerts(const JobFacts& facts, const AlertSettings& settings, const Rules& rules,
             std::shared_ptr<Dispatcher> dispatcher, bool is_wrapper, SharedJob shared)
      : facts_(facts),
        settings_(settings),
        rules_(rules),
        dispatcher_(std::move(dispatcher)),
        is_wrapper_(is_wrapper),
        store_(job(), std::max(settings.reach(),
                               static_cast<Millis>(2 * rules.hung_seconds * kSecond) + 10 * settings.step)),
        alerts_(job(), settings, rules),
        stalls_(alerts_.stalls, std::move(shared)) {
    for (const std::string& key : SeriesAlerts::keys(settings)) wanted_.insert(find_metric(key));
    if (settings.is_on("scorecard_data_loader"))
      wanted_.insert({find_metric("file_read_total"), find_metric("io_pressure")});
    for (const Alert& alert : dispatcher_->firing()) {
      if (alert.job == facts.id && alert.user == facts.user) alerts_.tracker.resume(alert);
    }
  }

  Result<void> write(const Tick& tick) override {
    static_cast<void>(store_.write(thinned(tick)));
    for (const Event& event : tick.events) latest_ = std::max(latest_, event.time);
    if (stalls_.take(tick, job(), rules_)) dispatcher_->update(alerts_.tracker.alerts());
    if (!due_) due_ = step_end(latest_ + 1, settings_.step);
    if (latest_ >= due_ || !tick.events.empty() || !outages_among(tick.documents).empty()) judge();
    return {};
  }

  Result<void> finish(const Ending& ending) override {
    constexpr Millis kPatience = 600;
    if (ending.succeeded()) stalls_.finish({facts_, JobState::kSucceeded, ending});
    judge();
    alerts_.tracker.close(ending.time);
    dispatcher_->update(alerts_.tracker.alerts());
    return !is_wrapper_ || dispatcher_->flush(kPatience) ? Result<void>()
                                                         : fail("not every alert was delivered");
  }

 private:
  Job job() const { return {facts_, JobState::kRunning, {latest_}, {}, facts_.start}; }

  // What the rules read, and at most a dozen samples to a step, so that memory stays small at any interval.
  Tick thinned(const Tick& tick) {
    const Millis finest = settings_.step / 12;
    Tick kept{.events = tick.events, .documents = tick.documents};
    for (const Batch& batch : tick.batches) {
      latest_ = std::max(latest_, batch.time);
      Batch own{batch.labels, {}, batch.time, std::max(batch.interval, finest)};
      for (const Reading& reading : batch.readings) {
        const Metric& metric = *reading.metric;
        const bool is_assessed =
            !facts_.id.empty() && (metric.per == Per::kGpu || metric.group == "training" ||
                                   metric.group == "inference" || metric.per == Per::kCollective);
        if (is_assessed || wanted_.contains(&metric)) own.readings.push_back(reading);
      }
      if (own.readings.empty()) continue;
      const auto [last, is_first] =
          last_kept_.try_emplace({batch.labels, own.readings[0].metric}, batch.time);
      if (!is_first && batch.interval < finest && batch.time - last->second < finest) continue;
      last->second = batch.time;
      kept.batches.push_back(std::move(own));
    }
    return kept;
  }

  void judge_silence() {
    if (is_wrapper_) judge_outages(stalls_among(*store_.events(job())), latest_, settings_, alerts_.tracker);
    if (!facts_.id.empty()) return;
    const std::vector<Outage> outages = outages_among(*store_.documents(job()));
    judge_outages(outages, latest_, settings_, alerts_.tracker);
    // A new agent takes a while to find that a source stalls.
    if (latest_ >= facts_.start + settings_.patience())
      resolve_other_outages(outages, latest_, alerts_.tracker);
  }

  void judge() {
    due_ = step_end(latest_ + 1, settings_.step);
    const Millis begun = *(began_ = began_.value_or(std::max(facts_.start, latest_ - settings_.reach())));
    static_cast<void>(alerts_.advance(store_, job(), {begun, latest_}));
    judge_silence();
    dispatcher_->update(alerts_.tracker.alerts());
    alerts_.tracker.forget_ended_before(latest_ - 2 * kHour);
  }

  const JobFacts& facts_;
  const AlertSettings& settings_;
  const Rules& rules_;
  std::shared_ptr<Dispatcher> dispatcher_;
  bool is_wrapper_;
  Millis latest_ = facts_.start;
  std::optional<Millis> due_, began_;
  MemoryStore store_;
  JobAlerts alerts_;
  LiveStalls stalls_;
  std::set<const Metric*> wanted_;
  std::map<std::pair<Labels, const Metric*>, Millis> last_kept_;
};

}  // namespace

std::unique_ptr<Sink> watch_live(const JobFacts& facts, const AlertSettings& settings, const Rules& rules,
                                 std::shared_ptr<Dispatcher> dispatcher, bool is_wrapper, SharedJob shared) {
  return std::make_unique<LiveAlerts>(facts, settings, rules, std::move(dispatcher), is_wrapper,
                                      std::move(shared));
}

}  // namespace fw
