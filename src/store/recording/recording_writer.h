#pragma once

#include <map>
#include <string>
#include <vector>

#include "os/files/fd.h"
#include "store/recording/records.h"
#include "store/sink.h"
#include "store/stacks/stack_archive.h"
#include "store/stacks/stack_encoder.h"

namespace fw {

// The one writer of one recording file. What the disk refuses waits in memory, in order, and goes
// out with a later write.
class RecordingWriter : public Sink {
 public:
  // Creates the folder and the file, and writes the facts.
  static Result<RecordingWriter> create(const std::string& folder, const RecordingFacts& facts);

  Result<void> write(const Tick& tick) override;
  Result<void> finish(const Ending& ending) override;
  // For facts that are learnt later. They go out with the next write.
  void update(const RecordingFacts& facts);
  const std::string& path() const { return path_; }

  // Compacts and syncs. A failure to compact leaves the file as it was, and is no error.
  Result<void> close();
  // Goes on in a copy in another folder, when this one cannot be written. If it cannot be read either, as
  // with a stale handle, the copy has only what follows.
  Result<void> move_to(const std::string& folder);

 private:
  SeriesId series_id(const Labels& labels, std::map<const Metric*, SeriesId>& ids, const Metric& metric);
  void append_samples(const std::vector<Batch>& batches);
  void append_stacks(const StackProfile& profile);
  Result<void> flush();
  enum class Compacting { kAll, kStacks };
  void compact(Compacting what);
  void compact_if_due();
  std::string new_beginning() const;

  std::string path_;
  Fd file_;
  std::string facts_;  // As a frame.
  std::string unwritten_;
  std::string to_repeat_;  // What later frames refer to is written twice, as damage to it would cost so much.
  std::uint64_t size_ = 0, compacted_size_ = 0;
  // The bytes of stacks, and of all else, since each was last compacted.
  std::uint64_t appended_stacks_ = 0;
  std::int64_t appended_ = 0;
  bool has_compacted_ = false;
  Losses unwritten_losses_;
  std::map<Labels, std::map<const Metric*, SeriesId>> ids_;
  std::vector<double> precisions_;
  SeriesDefinitions new_series_;
  StackEncoder stack_encoder_;
  StackArchive stack_archive_;
};

// A name that no other writer on any node will choose.
std::string new_recording_path(const std::string& folder, const RecordingFacts& facts);

}  // namespace fw
