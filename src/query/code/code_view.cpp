#include "query/code/code_view.h"

#include <utility>
#include <vector>

#include "query/report/assess_job.h"

namespace fw {
namespace {

// A store in which only some ranks have stacks.
class ChosenRanks : public Store {
 public:
  ChosenRanks(Store& store, const ThreadChoice& threads) : store_(store), threads_(threads) {}

  Result<JobPage> jobs(const JobFilter& filter, const Page& page) override {
    return store_.jobs(filter, page);
  }
  Result<void> series(const Job& job, const SeriesSelector& selector, const SubjectVisitor& visit) override {
    return store_.series(job, selector, visit);
  }
  Result<std::vector<Event>> events(const Job& job) override { return store_.events(job); }
  Result<std::vector<Document>> documents(const Job& job) override { return store_.documents(job); }

  Result<void> stacks(const Job& job, TimeRange range, const StackVisitor& visit) override {
    return store_.stacks(job, range, [&](const StackProfile& all) {
      has_any_ = true;
      if (threads_.ranks.empty()) return visit(all);
      StackProfile chosen = all;
      for (StackInterval& interval : chosen.intervals)
        std::erase_if(interval.counts,
                      [&](const StackCount& count) { return !threads_.has_rank(count.rank); });
      visit(chosen);
    });
  }
  bool has_any() const { return has_any_; }

 private:
  Store& store_;
  const ThreadChoice& threads_;
  bool has_any_ = false;
};

std::string reason_for_none(const Job& job, const ResolvedRange& range) {
  if (job.from_log) return "A log has no Python stacks. flopwatch run reads them from a running job.";
  if (job.recordings == 0) return "flopwatch did not record this job, so it has no Python stacks.";
  if (range.lived.length() < job.lifetime().length()) return "No Python stacks were sampled in this range.";
  return job.state == JobState::kRunning ? "No Python stacks have been sampled yet."
                                         : "No Python stacks were recorded for this job.";
}

}  // namespace

Result<CodeAssessment> assess_threads(Store& store, const Job& job, const ResolvedRange& range,
                                      const ThreadChoice& threads, const Rules& rules) {
  const auto documents = store.documents(job);
  if (!documents) return documents.error();
  ChosenRanks chosen(store, threads);
  const auto assessed = assess_job(chosen, job, *documents, range, rules);
  if (!assessed) return assessed.error();
  CodeAssessment code = assessed->code ? *assessed->code : CodeAssessment{};
  std::erase_if(code.lines,
                [&](const HotLine& line) { return line.role != threads.role.value_or(line.role); });
  if (code.samples > 0) return code;
  if (chosen.has_any())
    code.unavailable = threads.ranks.empty()
                           ? "No Python stacks were sampled in this range."
                           : "The job has Python stacks, but none of that rank in this range.";
  if (code.unavailable.empty()) code.unavailable = reason_for_none(job, range);
  return code;
}

Result<CodeView> build_code_view(Store& store, const Job& job, const ResolvedRange& range,
                                 const ThreadChoice& threads, const Rules& rules, PageKind page) {
  // About 0.5 MB and 2 MB of JSON, at most.
  const TotalsRequest served{.threads = threads, .room = {.weight = 8000, .counts = 8000}};
  const TotalsRequest saved{
      .threads = threads, .slices = 48, .ranks_apart = 16, .room = {.weight = 8000, .counts = 60'000}};
  auto code = assess_threads(store, job, range, threads, rules);
  if (!code) return code.error();
  auto totals = total_stacks(store, job, range.lived, page == PageKind::kSaved ? saved : served);
  if (!totals) return totals.error();
  return CodeView{range.lived, std::move(*code), std::move(*totals)};
}

}  // namespace fw
