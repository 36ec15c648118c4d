#include "core/hardware/outage.h"

#include <algorithm>

#include "core/job/document.h"

namespace fw {

std::string outage_text(std::string_view kind, const Labels& labels) {
  using namespace outage_kind;
  const std::string collector =
      labels.contains(label::kCollector) ? labels.at(label::kCollector) : "a source";
  if (kind == kDriverHung) return "The driver does not answer";
  if (kind == kDriverFailing) return "The driver keeps failing queries";
  if (kind == kDriverUnavailable) return "The driver cannot be used";
  if (kind == kStoreAbsent) return fmt::format("The agent cannot write to {}", collector);
  return fmt::format("Reading {} has stalled", collector);
}

Outage outage_of_stall(const Event& stall) {
  const char* kind = is_of_driver(stall.labels) ? outage_kind::kDriverHung : outage_kind::kSourceStalled;
  return {kind, stall.labels, outage_text(kind, stall.labels), stall.time};
}

std::vector<Outage> stalls_among(const std::vector<Event>& events) {
  std::vector<Outage> outages;
  for (const Event& event : events) {
    if (event.kind == event_kind::kSourceStalled) outages.push_back(outage_of_stall(event));
    if (event.kind != event_kind::kSourceRecovered) continue;
    const auto oldest = std::ranges::find_if(
        outages, [&](const Outage& outage) { return !outage.until && outage.labels == event.labels; });
    if (oldest != outages.end()) oldest->until = event.time;
  }
  return outages;
}

std::vector<Outage> outages_among(const std::vector<Document>& documents) {
  const auto is_a_time = [](std::optional<Millis> time) { return time > 0 && time < kForever / 2; };
  std::vector<Outage> outages;
  for (Outage& read : read_all<Outage>(documents)) {
    if (!is_a_time(read.since)) continue;
    if (!is_a_time(read.until)) read.until.reset();
    const auto known = std::find_if(outages.rbegin(), outages.rend(), [&](const Outage& outage) {
      return outage.since == read.since && outage.kind == read.kind && outage.labels == read.labels;
    });
    (known == outages.rend() ? outages.emplace_back() : *known) = std::move(read);
  }
  return outages;
}

}  // namespace fw
