#include "features/alerts/rules/outage_alerts.h"

#include <algorithm>

namespace fw {
namespace {

bool is_outage(std::string_view rule) {
  const auto id = AlertId::find(rule);
  return id && (*id)->alert.by == RaisedBy::kOutage;
}

}  // namespace

void judge_outages(std::span<const Outage> outages, Millis now, const AlertSettings& settings,
                   AlertTracker& tracker) {
  for (const Outage& outage : outages) {
    const Millis due = outage.since + settings.patience();
    if (due > outage.until.value_or(now) || !is_outage(outage.kind) || !settings.is_on(outage.kind)) continue;
    AlertTracker::Latch& latch = tracker.latch(outage.kind, outage.labels);
    // One that goes on fires again, even if it was once thought to be over.
    const Millis start = outage.until || latch.is_firing ? due : std::max(due, latch.judged + 1);
    tracker.judge(latch, start, settings.step, /*holds=*/true, /*duration=*/0,
                  [&] { return outage.text + "."; });
    latch.alert.leaves_node_unfit = (*AlertId::find(outage.kind))->drains;
    if (outage.until)
      tracker.judge(latch, std::max(*outage.until, due + 1), settings.step, /*holds=*/false, /*duration=*/0,
                    {});
  }
}

void resolve_other_outages(std::span<const Outage> outages, Millis now, AlertTracker& tracker) {
  for (auto& [identity, latch] : tracker.latches()) {
    const Alert& alert = latch.alert;
    const bool goes_on = std::any_of(outages.begin(), outages.end(), [&](const Outage& outage) {
      return !outage.until && outage.kind == alert.rule && outage.labels == alert.labels;
    });
    if (latch.is_firing && is_outage(alert.rule) && !goes_on)
      tracker.judge(latch, std::max(now, latch.judged + 1), 1, /*holds=*/false, /*duration=*/0, {});
  }
}

}  // namespace fw
