#include "store/recording/recording_writer.h"

#include <malloc.h>
#include <unistd.h>

#include <cerrno>

#include "core/base/text.h"
#include "core/limits/recording.h"
#include "os/files/files.h"
#include "os/process/process.h"
#include "store/folder/layout.h"
#include "store/recording/compaction.h"
#include "store/recording/frame.h"

namespace fw {
namespace {

constexpr std::size_t kKeptBuffer = 2048;
constexpr std::uint64_t kRowsBeforeCompaction = std::uint64_t{1} << 20;
constexpr std::uint64_t kStacksBeforeCompaction = std::uint64_t{4} << 20;

}  // namespace

std::string new_recording_path(const std::string& folder, const RecordingFacts& facts) {
  return fmt::format("{}/{}-{}{}", folder, as_file_name(facts.node.empty() ? "log" : facts.node),
                     make_job_id(random_bits()), kRecordingSuffix);
}

Result<RecordingWriter> RecordingWriter::create(const std::string& folder, const RecordingFacts& facts) {
  if (auto made = make_directories(folder); !made) return made.error();
  RecordingWriter writer;
  writer.path_ = new_recording_path(folder, facts);
  auto file = create_new_file(writer.path_);
  if (!file) return file.error();
  writer.file_ = std::move(*file);
  append_file_header(writer.unwritten_);
  writer.compacted_size_ = writer.unwritten_.size();
  append_frame(writer.to_repeat_, FrameType::kFacts, encode(facts));
  writer.facts_ = writer.to_repeat_;
  writer.unwritten_ += writer.to_repeat_;
  if (auto flushed = writer.flush(); !flushed) {
    ::unlink(writer.path_.c_str());
    return flushed.error();
  }
  return writer;
}

SeriesId RecordingWriter::series_id(const Labels& labels, std::map<const Metric*, SeriesId>& ids,
                                    const Metric& metric) {
  const auto [known, is_new] = ids.try_emplace(&metric, precisions_.size());
  if (is_new) {
    precisions_.push_back(metric.precision);
    new_series_.emplace_back(known->second,
                             SeriesInfo{std::string(metric.key), metric.kind, metric.precision, labels});
  }
  return known->second;
}

void RecordingWriter::append_samples(const std::vector<Batch>& batches) {
  std::map<Moment, SampleRow> rows;
  for (const Batch& batch : batches) {
    SampleRow& row = rows[{batch.time, batch.interval}];
    row.moment = {batch.time, batch.interval};
    auto& ids = ids_[batch.labels];
    for (const auto& [metric, value] : batch.readings)
      row.values.emplace_back(series_id(batch.labels, ids, *metric), quantize(value, metric->precision));
  }
  if (!new_series_.empty()) {
    append_frame(to_repeat_, FrameType::kSeries, encode(std::exchange(new_series_, {})));
    unwritten_ += to_repeat_;
  }
  for (const auto& [moment, row] : rows) append_sample_row(unwritten_, row);
}

void RecordingWriter::append_stacks(const StackProfile& profile) {
  const auto [names, counts] = stack_encoder_.encode(profile, unwritten_losses_);
  unwritten_ += names + counts;
  to_repeat_ += names;
  appended_stacks_ += 2 * names.size() + counts.size();
  appended_ -= 2 * std::ssize(names) + std::ssize(counts);
}

Result<void> RecordingWriter::write(const Tick& tick) {
  unwritten_ += std::exchange(to_repeat_, {});
  const bool has_room = unwritten_.size() < limit::kUnwritten.most;
  if (has_room) {
    Losses losses = tick.losses;
    add_losses(losses, std::exchange(unwritten_losses_, {}));
    if (!losses.empty()) append_frame(unwritten_, FrameType::kLosses, encode(losses));
    append_samples(tick.batches);
    for (const auto& profile : tick.stacks) append_stacks(*profile);
  } else {
    add_losses(unwritten_losses_, tick.losses);
    ++unwritten_losses_[loss::kUnwrittenTick];
    for (const Batch& batch : tick.batches)
      limit::kUnwritten.count(unwritten_losses_, std::ssize(batch.readings));
  }
  if (unwritten_.size() < 2 * limit::kUnwritten.most) {
    for (const Document& document : tick.documents)
      append_frame(unwritten_, FrameType::kDocument, encode(document));
    for (const Event& event : tick.events) append_frame(unwritten_, FrameType::kEvent, encode(event));
  }
  auto flushed = flush();
  if (flushed) compact_if_due();
  return flushed;
}

Result<void> RecordingWriter::finish(const Ending& ending) {
  unwritten_ += std::exchange(to_repeat_, {});
  if (!unwritten_losses_.empty())
    append_frame(unwritten_, FrameType::kLosses, encode(std::exchange(unwritten_losses_, {})));
  append_frame(unwritten_, FrameType::kEnd, encode(ending));
  return flush();
}

Result<void> RecordingWriter::flush() {
  std::string_view left = unwritten_;
  Result<void> outcome = write_all(file_.get(), left) ? Result<void>() : system_error("write", path_);
  size_ += unwritten_.size() - left.size();
  appended_ += std::ssize(unwritten_) - std::ssize(left);
  unwritten_.erase(0, unwritten_.size() - left.size());
  if (unwritten_.capacity() > kKeptBuffer && unwritten_.empty()) unwritten_.shrink_to_fit();
  return outcome;
}

void RecordingWriter::compact(Compacting what) {
  appended_stacks_ = 0;
  if (what == Compacting::kAll) appended_ = 0;
  auto tail = read_range(path_, compacted_size_, size_ - compacted_size_);
  if (!tail) return;
  StackArchive archive = stack_archive_;
  StackArchive::Change stacks = archive.take(take_stack_frames(*tail), path_);
  if (what == Compacting::kAll) *tail = compact_frames(*tail, precisions_);
  if (!stacks.losses.empty()) append_frame(stacks.added, FrameType::kLosses, encode(stacks.losses));
  const std::size_t place = what == Compacting::kAll ? place_before_end(*tail) : 0;
  tail->insert(place, stacks.added);

  std::uint64_t kept = compacted_size_;
  for (const ByteRange& hole : stacks.removed) kept -= hole.size;
  if (stacks.added.empty() && kept + tail->size() >= size_) return;
  const auto fill = [&](int file) {
    std::string_view rest = *tail;
    return copy_except(path_, compacted_size_, stacks.removed, file) && write_all(file, rest);
  };
  auto file = replace_file(path_, fill, Durability::kSynced);
  if (!file) return;
  file_ = std::move(*file);
  size_ = kept + tail->size();
  compacted_size_ = what == Compacting::kAll ? size_ : kept + stacks.added.size();
  archive.place(stacks, kept + place);
  stack_archive_ = std::move(archive);
  stack_encoder_.begin_table();
  has_compacted_ = true;
}

// Each compaction copies the whole file, so they grow rarer as it grows. Stacks have turns of their own, or
// they would make the blocks of samples short.
void RecordingWriter::compact_if_due() {
  const std::uint64_t enough = std::max(kRowsBeforeCompaction, compacted_size_ / 16);
  const bool has_many_stacks = appended_stacks_ >= std::min(enough, kStacksBeforeCompaction);
  const bool has_many_samples = appended_ >= static_cast<std::int64_t>(enough);
  if (!has_many_samples && !has_many_stacks) return;
  // The first takes all, so that the facts stay at the file's start.
  compact(has_many_samples || !has_compacted_ ? Compacting::kAll : Compacting::kStacks);
  ::malloc_trim(0);  // It needed several MiB for a moment.
}

Result<void> RecordingWriter::close() {
  if (auto flushed = flush(); !flushed) return flushed;
  compact(Compacting::kAll);
  if (::fsync(file_.get()) != 0 && errno != EINVAL) return system_error("write", path_);
  if (!path_exists(path_)) return fail("{} was removed while the job ran", printable(path_));
  return {};
}

std::string RecordingWriter::new_beginning() const {
  SeriesDefinitions series;
  for (const auto& [labels, ids] : ids_) {
    for (const auto& [metric, id] : ids)
      series.emplace_back(id, SeriesInfo{std::string(metric->key), metric->kind, metric->precision, labels});
  }
  std::string start;
  append_file_header(start);
  start += facts_;
  append_frame(start, FrameType::kSeries, encode(series));
  append_frame(start, FrameType::kLosses, encode(Losses{{loss::kUnreadableFile, 1}}));
  return start;
}

Result<void> RecordingWriter::move_to(const std::string& folder) {
  if (auto made = make_directories(folder); !made) return made;
  // Through the descriptor, since the file's name may be gone.
  auto written = read_file(fmt::format("/proc/self/fd/{}", file_.get()));
  const bool begins_anew = !written;
  if (begins_anew) written = new_beginning();
  // A whole copy has the name of the file that it supersedes.
  const std::string path = fmt::format("{}/{}{}", folder, begins_anew ? "rest-" : "", base_name(path_));
  auto file = replace_file(path, *written + unwritten_, Durability::kCacheOnly);
  if (!file) return file.error();
  path_ = path;
  file_ = std::move(*file);
  if (begins_anew) {
    compacted_size_ = written->size();
    stack_archive_ = {};
    stack_encoder_.begin_table();
  }
  size_ = written->size() + std::exchange(unwritten_, {}).size();
  return {};
}

void RecordingWriter::update(const RecordingFacts& facts) {
  facts_.clear();
  append_frame(facts_, FrameType::kFacts, encode(facts));
  to_repeat_ += facts_;
  unwritten_ += to_repeat_;
}

}  // namespace fw
