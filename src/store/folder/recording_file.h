#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <set>
#include "store/folder/frame.h"
#include "store/folder/records.h"
#include "store/subjects.h"

namespace fw {

// Everything in a recording but its samples.
struct RecordingOutline {
  std::optional<RecordingFacts> facts;
  std::optional<Ending> ending;
  std::vector<Event> events;
  std::vector<Document> documents;
  Losses losses;
  TimeRange sampled{kForever, -kForever};
  std::set<std::string> keys;
};

// One recording file, read as it is at this moment. Damage is skipped and counted, never repaired.
class RecordingFile {
 public:
  static Result<std::unique_ptr<RecordingFile>> parse(std::string content);

  RecordingOutline& outline() { return outline_; }
  // The loaders point into this object.
  std::vector<StoredSeries> series(TimeRange range) const;

 private:
  struct Samples {
    std::vector<std::pair<std::size_t, EncodedColumn>> in_blocks;  // With the block's index.
    std::vector<std::pair<Moment, std::int64_t>> in_rows;
  };

  bool take(const Frame& frame);
  bool take_row(std::string_view payload);
  bool take_block(std::string_view payload);
  void extend_sampled(TimeRange range);
  Result<Points> load(const SeriesInfo& info, const Samples& samples, TimeRange range) const;

  std::string content_;
  RecordingOutline outline_;
  std::map<SeriesId, SeriesInfo> definitions_;
  std::map<SeriesId, Samples> samples_;
  std::vector<Block> blocks_;
};

}  // namespace fw
