#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/folder/withdrawn_gpus.h"
#include "store/recording/recording_file.h"
#include "store/recording/records.h"
#include "store/store.h"

namespace fw {

// Picks some of a job's recordings. Empty for all.
using RecordingFilter = std::function<bool(const RecordingFacts&)>;

// How long after a job's end a recorder may still be at work on it.
inline constexpr Millis kTimeToClose = 3 * kMinute;

// The files of one recording, each with the time of its first stacks.
struct StackFiles {
  Labels labels;  // Of its worker.
  bool is_agents = false, is_attached = false;
  std::set<std::string> parts, within;  // Those labels of its series.
  TimeRange time{kForever, -kForever};
  std::multimap<Millis, std::string> paths;
};

// A job's recordings, put together.
struct JobFolder {
  Job job;
  std::vector<Event> events;
  std::vector<Document> documents;
  WithdrawnGpus withdrawn;
  std::map<std::string, std::vector<std::string>> files_by_node;
  std::map<std::string, StackFiles> stack_files;  // By recording, for those that have stacks.
  Recordings recordings;
  bool is_closing = false;     // A recorder that has written its end is still there, or may be.
  std::set<std::string> keys;  // Of its series.
  std::map<std::string, std::shared_ptr<const RecordingFile>> parsed;  // Some small files that have ended.

  // Empty when no file has got as far as its first frame. Fails if none of them can be read.
  static Result<std::optional<JobFolder>> read(const std::string& id, Recordings files, Millis now,
                                               const RecordingFilter& filter);

  // From one or more outlines that have facts. It has no files.
  static JobFolder of_outlines(const std::string& id, std::vector<RecordingOutline> outlines, Millis now,
                               bool is_copy = false);

  Result<void> series(const SeriesSelector& selector, const SubjectVisitor& visit) const;
  Result<void> stacks(TimeRange range, const StackVisitor& visit) const;

 private:
  Result<std::shared_ptr<const RecordingFile>> file_at(const std::string& path) const;
  Result<StackProfile> profile_of(const StackFiles& files, TimeRange range) const;
  Result<std::vector<Series>> phases_on(const std::string& node) const;
};

// A store whose jobs are recordings: in folders, in a bundle, or on a server.
class RecordingStore : public Store {
 public:
  Result<void> series(const Job& job, const SeriesSelector& selector, const SubjectVisitor& visit) override {
    const auto folder = load(job);
    return folder ? (*folder)->series(selector, visit) : folder.error();
  }
  Result<void> stacks(const Job& job, TimeRange range, const StackVisitor& visit) override {
    const auto folder = load(job);
    return folder ? (*folder)->stacks(range, visit) : folder.error();
  }
  Result<std::vector<Event>> events(const Job& job) override { return part_of(job, &JobFolder::events); }
  Result<std::vector<Document>> documents(const Job& job) override {
    return part_of(job, &JobFolder::documents);
  }
  Result<std::set<std::string>> series_keys(const Job& job) override {
    return part_of(job, &JobFolder::keys);
  }
  Result<Recordings> recordings(const Job& job) override { return part_of(job, &JobFolder::recordings); }

 protected:
  // It lasts until the next call.
  virtual Result<const JobFolder*> load(const Job& job) = 0;

  template <class Part>
  Result<Part> part_of(const Job& job, Part JobFolder::* part) {
    const auto folder = load(job);
    return folder ? Result((*folder)->*part) : folder.error();
  }
};

}  // namespace fw
