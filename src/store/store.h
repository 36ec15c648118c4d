#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include "core/base/result.h"
#include "core/job/event.h"
#include "core/job/job.h"
#include "core/metrics/series.h"

namespace fw {

struct StackProfile;

// Empty fields match everything.
struct JobFilter {
  std::string id_prefix;
  std::string scheduler_id;
  std::string name;       // Exactly.
  std::string name_part;  // Anywhere in the name, in any letter case.
  std::string user;
  std::vector<JobState> states;
  TimeRange range;
  std::string account;
  std::set<std::string> tags;    // All of them.
  std::set<std::string> arrays;  // The tasks of any of these Slurm arrays.

  bool matches(const Job& job) const;
};

inline constexpr std::size_t kAllJobs = std::size_t{1} << 40;

struct Page {
  std::size_t limit = 20;
  std::string after;  // `next` of the page before.
};

struct JobPage {
  std::vector<Job> jobs;              // Newest first.
  std::string next;                   // Empty on the last page.
  std::vector<std::string> problems;  // Jobs that could not be read, and why.
};

// Gauges that are wanted only for a chart, whose steps count from the start of `range`. In each step, a store
// may give fewer points with the same first, last, least, most and mean.
struct Charted {
  std::vector<std::string> keys;
  TimeRange range;
};

struct SeriesSelector {
  std::vector<std::string> keys;  // Empty for all.
  TimeRange range;                // A hint: points outside it may be returned too, and counters come whole.
  // Where a store would give means in place of a great many samples:
  Millis step = 0;        // That of the chart that they are for.
  bool is_exact = false;  // It must not.
  Charted charted;
};

// How what a store gave falls short of every sample.
struct ReadQuality {
  Millis resolution = 0;  // The longest step of means.
  std::set<std::string> notes;
};

using SubjectVisitor = std::function<void(Subject)>;

using StackVisitor = std::function<void(const StackProfile&)>;

using FileLoader = std::function<Result<std::string>(const std::string& name)>;

// A job as files of docs/storage.md.
struct Recordings {
  std::vector<std::string> names;
  FileLoader load;
  bool is_copy = false;  // Then nothing will be added to them, even while their recorder lives.
};

// Where answers come from. Every command works over every Store.
class Store {
 public:
  virtual ~Store() = default;

  virtual Result<JobPage> jobs(const JobFilter& filter, const Page& page) = 0;
  // One subject at a time, in the order of subject_less, so memory does not grow with the GPU count.
  virtual Result<void> series(const Job& job, const SeriesSelector& selector,
                              const SubjectVisitor& visit) = 0;
  virtual Result<std::vector<Event>> events(const Job& job) = 0;  // In time order.
  virtual Result<std::vector<Document>> documents(const Job& job) = 0;
  // One recording's at a time, with the intervals that meet `range`. An engine and a log have none.
  virtual Result<void> stacks(const Job& /*job*/, TimeRange /*range*/, const StackVisitor& /*visit*/) {
    return {};
  }
  // A store may know them without reading samples.
  virtual Result<std::set<std::string>> series_keys(const Job& job);
  // Those that Slurm charged any attempt of it to, where the store has Slurm's accounting.
  virtual std::set<std::string> charged_accounts(const Job& /*job*/) { return {}; }
  // Of the reads since the last call.
  virtual ReadQuality take_quality() { return {}; }
  // It changes whenever the job's data does.
  virtual std::string version(const Job& job) const { return std::to_string(job.ending.time); }
  // Then those that `jobs` gives are taken as they are.
  virtual bool makes_summaries() const { return false; }
  // None where the store keeps the job in another form.
  virtual Result<Recordings> recordings(const Job& /*job*/) { return Recordings{}; }

  // A cache that `jobs` may hand back. A store is free to forget it.
  virtual void keep_summary(const Job& /*job*/) {}
};

}  // namespace fw
