#pragma once

#include <functional>
#include <vector>

#include "store/store.h"

namespace fw {

// One series as some recorder or log has it, not yet loaded.
struct StoredSeries {
  const SeriesInfo* info;
  std::function<Result<Points>()> load;
  std::function<Result<Points>()> load_for_chart;  // Optional: see `Charted`.
};

// Merges stored series into subjects, and visits them in order, loading one subject at a time.
Result<void> visit_subjects(const std::vector<StoredSeries>& stored, const SeriesSelector& selector,
                            const SubjectVisitor& visit);

// Sorts events, and drops those that several recorders saw.
void merge_events(std::vector<std::vector<Event>> per_recording, std::vector<Event>& merged);

}  // namespace fw
