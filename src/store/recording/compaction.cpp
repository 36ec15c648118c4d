#include "store/recording/compaction.h"

#include <map>

#include "store/recording/frame.h"
#include "store/recording/sample_frames.h"
#include "store/stacks/stack_frames.h"

namespace fw {
namespace {

constexpr std::size_t kValuesAtOnce = 400'000;

// Rows gathered by series.
class Transposer {
 public:
  explicit Transposer(const std::vector<double>& precisions) : precisions_(precisions) {}

  bool knows(const SampleRow& row) const {
    return std::all_of(row.values.begin(), row.values.end(),
                       [&](const auto& value) { return value.first < precisions_.size(); });
  }
  bool is_full() const { return held_ >= kValuesAtOnce; }

  void add(const SampleRow& row) {
    for (const auto& [id, value] : row.values) {
      columns_[id].rows.push_back(static_cast<std::uint32_t>(moments_.size()));
      columns_[id].values.push_back(value);
    }
    moments_.push_back(row.moment);
    held_ += row.values.size();
  }

  void flush(std::string& out) {
    std::map<std::vector<std::uint32_t>, std::vector<BlockSeries>> by_rows;
    for (auto& [id, column] : columns_)
      by_rows[std::move(column.rows)].push_back({id, precisions_[id], column.values});
    for (const auto& [rows, series] : by_rows) {
      std::vector<Moment> moments;
      moments.reserve(rows.size());
      for (const std::uint32_t row : rows) moments.push_back(moments_[row]);
      append_blocks(out, moments, series);
    }
    columns_.clear();
    moments_.clear();
    held_ = 0;
  }

 private:
  struct Column {
    std::vector<std::uint32_t> rows;
    std::vector<std::int64_t> values;
  };
  const std::vector<double>& precisions_;
  std::vector<Moment> moments_;
  std::map<SeriesId, Column> columns_;
  std::size_t held_ = 0;
};

}  // namespace

std::string compact_frames(std::string_view frames, const std::vector<double>& precisions) {
  // Blocks go first, so that a cut file never shows an end record without the samples before it.
  std::string blocks, others;
  Transposer transposer(precisions);
  const char* copied_to = frames.data();
  std::size_t descriptions = 0;
  scan_frames(frames, [&](const Frame& frame) {
    const auto row = frame.type == FrameType::kSamples ? parse_sample_row(frame.payload) : std::nullopt;
    const bool converted = row && transposer.knows(*row);
    others.append(copied_to, frame.whole.data());
    copied_to = frame.whole.data() + frame.whole.size();
    if (converted) transposer.add(*row);
    if (!converted) others += frame.whole;
    if (frame.type == FrameType::kFacts || frame.type == FrameType::kSeries) descriptions = others.size();
    if (frame.type == FrameType::kEnd)
      descriptions = std::min(descriptions, others.size() - frame.whole.size());
    if (transposer.is_full()) transposer.flush(blocks);
  });
  transposer.flush(blocks);
  others.append(copied_to, frames.data() + frames.size());
  return others.insert(descriptions, blocks);
}

std::string take_stack_frames(std::string& frames) {
  std::string stacks, others;
  const char* copied_to = frames.data();
  scan_frames(frames, [&](const Frame& frame) {
    if (!holds_stacks(frame.type)) return;
    others.append(copied_to, frame.whole.data());
    copied_to = frame.whole.data() + frame.whole.size();
    stacks += frame.whole;
  });
  if (!stacks.empty()) frames = others.append(frames, copied_to - frames.data());
  return stacks;
}

std::size_t place_before_end(std::string_view frames) {
  std::size_t place = frames.size();
  scan_frames(frames, [&](const Frame& frame) {
    if (frame.type == FrameType::kEnd)
      place = std::min<std::size_t>(place, frame.whole.data() - frames.data());
  });
  return place;
}

}  // namespace fw
