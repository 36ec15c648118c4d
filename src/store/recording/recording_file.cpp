#include "store/recording/recording_file.h"

#include "core/base/text.h"

namespace fw {
namespace {

template <class Record>
bool decode_with(std::string_view payload, auto keep) {
  auto record = decode<Record>(payload);
  if (record) keep(std::move(*record));
  return record.has_value();
}

}  // namespace

Result<std::unique_ptr<RecordingFile>> RecordingFile::parse(std::string content) {
  auto file = std::make_unique<RecordingFile>();
  file->content_ = std::move(content);
  const auto frames = skip_file_header(file->content_);
  if (!frames) return frames.error();
  std::int64_t malformed = 0;
  std::string_view facts, definitions;  // The last that were taken. Each is written twice.
  const std::int64_t damaged = scan_frames(*frames, [&](const Frame& frame) {
    std::string_view* last = frame.type == FrameType::kFacts    ? &facts
                             : frame.type == FrameType::kSeries ? &definitions
                                                                : nullptr;
    if (last && !last->empty() && *last == frame.payload) return;
    const bool is_taken = file->take(frame);
    malformed += is_taken ? 0 : 1;
    if (last && is_taken) *last = frame.payload;
  });
  if (damaged + malformed > 0) file->outline_.losses[loss::kDamagedFrame] += damaged + malformed;
  return file;
}

bool RecordingFile::take(const Frame& frame) {
  switch (frame.type) {
    case FrameType::kSamples: return take_row(frame.payload);
    case FrameType::kBlock: return take_block(frame.payload);
    case FrameType::kFacts:
      return decode_with<RecordingFacts>(frame.payload,
                                         [&](auto facts) { outline_.facts = std::move(facts); });
    case FrameType::kEnd:
      return decode_with<Ending>(frame.payload, [&](auto ending) { outline_.ending = std::move(ending); });
    case FrameType::kEvent:
      return decode_with<Event>(frame.payload,
                                [&](auto event) { outline_.events.push_back(std::move(event)); });
    case FrameType::kDocument:
      return decode_with<Document>(frame.payload,
                                   [&](auto document) { outline_.documents.push_back(std::move(document)); });
    case FrameType::kLosses:
      return decode_with<Losses>(frame.payload,
                                 [&](const auto& losses) { add_losses(outline_.losses, losses); });
    case FrameType::kSeries:
      return decode_with<SeriesDefinitions>(frame.payload, [&](const auto& all) {
        definitions_.insert(all.begin(), all.end());
        for (const auto& [id, info] : all) outline_.keys.insert(info.key);
      });
    case FrameType::kStackCounts:
    case FrameType::kStackBlock:
    case FrameType::kStackNames: stack_frames_.push_back(frame); return true;
    default: return true;
  }
}

bool RecordingFile::take_row(std::string_view payload) {
  const auto row = parse_sample_row(payload);
  if (!row) return false;
  for (const auto& [id, value] : row->values) samples_[id].in_rows.emplace_back(row->moment, value);
  extend_sampled({row->moment.time, row->moment.time});
  return true;
}

bool RecordingFile::take_block(std::string_view payload) {
  auto block = Block::parse(payload);
  bool whole = block.has_value();
  if (block) {
    for (const auto& [id, column] : std::exchange(block->columns, {})) {
      if (column.has_known_codec()) samples_[id].in_blocks.emplace_back(blocks_.size(), column);
      whole &= column.has_known_codec();
    }
    extend_sampled(block->range);
    blocks_.push_back(std::move(*block));
  }
  if (!whole) ++outline_.losses[loss::kUnreadableBlock];
  return true;
}

void RecordingFile::extend_sampled(TimeRange range) {
  outline_.sampled = {std::min(outline_.sampled.start, range.start),
                      std::max(outline_.sampled.end, range.end)};
}

std::span<const Stretch> RecordingFile::stretches_in(std::size_t block, Chart& chart) const {
  const auto [entry, is_new] = chart.by_block.try_emplace(block);
  if (is_new) entry->second = find_stretches(blocks_[block].moments(), chart.grid);
  return entry->second;
}

Result<Points> RecordingFile::load(const SeriesInfo& info, const Samples& samples, TimeRange range,
                                   Chart* chart) const {
  const auto& columns = samples.in_blocks;
  std::vector<std::size_t> wanted;
  std::size_t count = samples.in_rows.size();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    // The samples on either side of the range tell what its edges cover.
    const bool far_before = i + 1 < columns.size() && blocks_[columns[i + 1].first].range.start < range.start;
    const bool far_after = i > 0 && blocks_[columns[i - 1].first].range.end > range.end;
    if (info.kind != Kind::kCounter && (far_before || far_after)) continue;
    wanted.push_back(i);
    count += blocks_[columns[i].first].count;
  }
  constexpr std::size_t kPlausibleCount = 1 << 22;  // A damaged file can claim any count.
  constexpr std::size_t kUsualInAChart = 4096;
  Points points;
  points.reserve(std::min(count, chart ? kUsualInAChart : kPlausibleCount));
  const Restorer restored(info.precision);
  std::vector<std::int64_t> values;
  for (const std::size_t i : wanted) {
    const auto& [block, column] = columns[i];
    const auto moments = blocks_[block].moments();
    values.resize(moments.size());
    if (!column.decode(values)) return fail("a block of {} cannot be decoded", printable(info.key));
    append_points(moments, values, chart ? stretches_in(block, *chart) : std::span<const Stretch>(), restored,
                  points);
  }
  for (const auto& [moment, value] : samples.in_rows)
    points.push_back({moment.time, restored(value), moment.interval});
  const auto earlier = [](const Point& a, const Point& b) { return a.time < b.time; };
  if (std::is_sorted(points.begin(), points.end(), earlier)) return points;
  if (chart) return load(info, samples, range, nullptr);  // Another sample may lie within a stretch.
  std::stable_sort(points.begin(), points.end(), earlier);
  return points;
}

std::vector<StoredSeries> RecordingFile::series(const SeriesSelector& selector) const {
  const auto chart = std::make_shared<Chart>(Chart{{selector.charted.range, selector.step}});
  std::vector<StoredSeries> stored;
  for (const auto& entry : samples_) {
    const auto definition = definitions_.find(entry.first);
    if (definition == definitions_.end()) continue;
    const SeriesInfo* info = &definition->second;
    const auto loader = [&](const std::shared_ptr<Chart>& of) {
      return [this, info, &entry, range = selector.range, of] {
        return load(*info, entry.second, range, of.get());
      };
    };
    stored.push_back({info, loader(nullptr)});
    if (info->kind == Kind::kGauge && info->precision > 0) stored.back().load_for_chart = loader(chart);
  }
  return stored;
}

}  // namespace fw
