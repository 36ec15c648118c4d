#include "store/memory_store.h"

#include "store/subjects.h"

namespace fw {

Result<void> MemoryStore::write(const Tick& tick) {
  for (const Batch& batch : tick.batches) {
    job_.ending.time = std::max(job_.ending.time, batch.time);
    for (const auto& [metric, value] : batch.readings) {
      Series& series = series_[{batch.labels, metric}];
      if (series.points.empty())
        series.info = {std::string(metric->key), metric->kind, metric->precision, batch.labels};
      series.points.push_back({batch.time, value, batch.interval});
      series.points.erase(
          series.points.begin(),
          series.points.begin() + static_cast<std::ptrdiff_t>(first_at(series.points, batch.time - memory_)));
    }
  }
  for (const auto& profile : tick.stacks) stacks_.add(*profile);
  events_.insert(events_.end(), tick.events.begin(), tick.events.end());
  documents_.insert(documents_.end(), tick.documents.begin(), tick.documents.end());
  add_losses(job_.losses, tick.losses);
  return {};
}

Result<void> MemoryStore::finish(const Ending& ending) {
  job_.ending = ending;
  job_.state = JobState::kDetached;
  return {};
}

Result<JobPage> MemoryStore::jobs(const JobFilter& filter, const Page& /*page*/) {
  return filter.matches(job_) ? JobPage{{job_}} : JobPage{};
}

Result<void> MemoryStore::series(const Job& /*job*/, const SeriesSelector& selector,
                                 const SubjectVisitor& visit) {
  std::vector<StoredSeries> stored;
  stored.reserve(series_.size());
  for (const auto& entry : series_)
    stored.push_back({&entry.second.info, [&entry] { return Result(entry.second.points); }});
  return visit_subjects(stored, selector, visit);
}

Result<void> MemoryStore::stacks(const Job& /*job*/, TimeRange range, const StackVisitor& visit) {
  if (const StackProfile profile = stacks_.within(range); !profile.intervals.empty()) visit(profile);
  return {};
}

}  // namespace fw
