#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "store/recording/frame.h"
#include "store/recording/records.h"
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
  std::size_t size() const { return content_.size(); }
  // The loaders point into this object.
  std::vector<StoredSeries> series(const SeriesSelector& selector) const;
  // They point into this object, and have not been decoded.
  std::span<const Frame> stack_frames() const { return stack_frames_; }

 private:
  struct Samples {
    std::vector<std::pair<std::size_t, EncodedColumn>> in_blocks;  // With the block's index.
    std::vector<std::pair<Moment, std::int64_t>> in_rows;
  };

  struct Chart {
    ChartGrid grid;
    std::map<std::size_t, std::vector<Stretch>> by_block;
  };

  bool take(const Frame& frame);
  bool take_row(std::string_view payload);
  bool take_block(std::string_view payload);
  void extend_sampled(TimeRange range);
  std::span<const Stretch> stretches_in(std::size_t block, Chart& chart) const;
  Result<Points> load(const SeriesInfo& info, const Samples& samples, TimeRange range, Chart* chart) const;

  std::string content_;
  RecordingOutline outline_;
  std::map<SeriesId, SeriesInfo> definitions_;
  std::map<SeriesId, Samples> samples_;
  std::vector<Block> blocks_;
  std::vector<Frame> stack_frames_;
};

}  // namespace fw
