#include "store/subjects.h"

#include "core/base/abandon.h"
#include "core/base/text.h"
#include "core/hardware/driver_events.h"
#include "core/hardware/health.h"
#include "core/metrics/series_merge.h"

namespace fw {
namespace {

struct Group {
  Labels labels;
  std::map<std::string, std::vector<const StoredSeries*>> by_key;
};

std::vector<Group> group_by_subject(const std::vector<StoredSeries>& stored, const SeriesSelector& selector) {
  std::map<std::string, Group> by_identity;
  std::map<std::string, std::string> board_indexes;  // Ranks may see one board under different indexes.
  for (const StoredSeries& series : stored) {
    const SeriesInfo& info = *series.info;
    if (is_gpu(info.labels))
      board_indexes.try_emplace(board_identity(info.labels), label_value(info.labels, label::kGpu));
    if (!selector.keys.empty() &&
        std::find(selector.keys.begin(), selector.keys.end(), info.key) == selector.keys.end())
      continue;
    Group& group = by_identity[subject_identity(info.labels)];
    if (group.by_key.empty()) {
      group.labels = info.labels;
      group.labels.erase(label::kPart);
      group.labels.erase(label::kWithin);
      if (is_gpu(info.labels)) group.labels[label::kGpu] = board_indexes[board_identity(info.labels)];
    }
    group.by_key[info.key].push_back(&series);
  }
  std::vector<Group> groups;
  groups.reserve(by_identity.size());
  for (auto& [identity, group] : by_identity) groups.push_back(std::move(group));
  std::sort(groups.begin(), groups.end(),
            [](const Group& a, const Group& b) { return subject_less(a.labels, b.labels); });
  return groups;
}

// How far apart two recordings may have one event. Recorders notice an event at their own ticks, but what
// flopwatch has done is recorded once, by the one that did it.
Millis same_occurrence_within(const Event& event) {
  using namespace event_kind;
  const bool is_own_deed = is_one_of(
      event.kind, {kDrained, kResumed, kCleared, kDiagnosticPassed, kDriverReleased, kDriverResumed});
  return is_own_deed ? 0 : 30 * kSecond;
}

}  // namespace

Result<void> visit_subjects(const std::vector<StoredSeries>& stored, const SeriesSelector& selector,
                            const SubjectVisitor& visit) {
  for (const Group& group : group_by_subject(stored, selector)) {
    Subject subject{group.labels};
    for (const auto& [key, members] : group.by_key) {
      Abandonable::check();
      // Several recordings are merged sample by sample.
      const bool is_for_chart =
          members.size() == 1 && members[0]->load_for_chart &&
          std::count(selector.charted.keys.begin(), selector.charted.keys.end(), key) > 0;
      std::vector<Series> recorded;
      for (const StoredSeries* member : members) {
        auto points = is_for_chart ? member->load_for_chart() : member->load();
        if (!points) return points.error();
        recorded.push_back({*member->info, std::move(*points)});
      }
      Series merged = merge_recorded(std::move(recorded));
      merged.info.labels = group.labels;
      if (!merged.points.empty()) subject.series.push_back(std::move(merged));
    }
    if (!subject.series.empty()) visit(std::move(subject));
  }
  return {};
}

void merge_events(std::vector<std::vector<Event>> per_recording, std::vector<Event>& merged) {
  std::map<std::string, std::vector<Millis>> known;
  for (std::vector<Event>& events : per_recording) {
    auto unmatched = known;
    for (Event& event : events) {
      const std::string what =
          fmt::format("{} {} {}", event.kind, event.code.value_or(-1), subject_identity(event.labels));
      std::vector<Millis>& times = unmatched[what];
      const auto same = std::find_if(times.begin(), times.end(), [&](Millis time) {
        return std::abs(time - event.time) <= same_occurrence_within(event);
      });
      if (same != times.end()) {
        times.erase(same);
        continue;
      }
      known[what].push_back(event.time);
      merged.push_back(std::move(event));
    }
  }
  std::stable_sort(merged.begin(), merged.end(),
                   [](const Event& a, const Event& b) { return a.time < b.time; });
}

}  // namespace fw
