#include "store/folder/copy_job.h"

#include <unistd.h>

#include "os/files.h"
#include "store/folder/frame.h"
#include "store/folder/recording_writer.h"

namespace fw {
namespace {

// A log can be finer than the catalogue's precision, and keeping it must not change its report.
double lossless_precision(const Series& series) {
  for (const double precision : {series.info.precision, 1.0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-6}) {
    const auto survives = [&](const Point& point) {
      return restore(quantize(point.value, precision), precision) == point.value;
    };
    if (std::all_of(series.points.begin(), series.points.end(), survives)) return precision;
  }
  return 0;
}

void append_subject(std::string& out, const Subject& subject, SeriesId& next_id) {
  SeriesDefinitions definitions;
  std::vector<std::vector<std::int64_t>> values(subject.series.size());
  std::map<std::vector<Moment>, std::vector<BlockSeries>> by_moments;
  for (std::size_t i = 0; i < subject.series.size(); ++i) {
    const Series& series = subject.series[i];
    const double precision = lossless_precision(series);
    std::vector<Moment> moments;
    for (const Point& point : series.points) {
      moments.push_back({point.time, point.interval});
      values[i].push_back(quantize(point.value, precision));
    }
    by_moments[std::move(moments)].push_back({next_id, precision, values[i]});
    definitions.emplace_back(next_id++,
                             SeriesInfo{series.info.key, series.info.kind, precision, series.info.labels});
  }
  append_frame(out, FrameType::kSeries, encode(definitions));
  for (const auto& [moments, series] : by_moments) append_blocks(out, moments, series);
  append_frame(out, FrameType::kSeries, encode(definitions));
}

}  // namespace

Result<std::string> encode_job(Store& from, const Job& job, const RecordingFacts& facts) {
  const auto events = from.events(job);
  if (!events) return events.error();
  const auto documents = from.documents(job);
  if (!documents) return documents.error();

  std::string out;
  append_file_header(out);
  append_frame(out, FrameType::kFacts, encode(facts));
  SeriesId next_id = 0;
  if (auto read = from.series(job, {.is_exact = true},
                              [&](const Subject& subject) { append_subject(out, subject, next_id); });
      !read)
    return read.error();
  for (const Document& document : *documents) append_frame(out, FrameType::kDocument, encode(document));
  for (const Event& event : *events) append_frame(out, FrameType::kEvent, encode(event));
  if (!job.losses.empty()) append_frame(out, FrameType::kLosses, encode(job.losses));
  append_frame(out, FrameType::kFacts, encode(facts));
  append_frame(out, FrameType::kEnd, encode(job.ending));
  return out;
}

Result<void> copy_job(Store& from, const Job& job, const RecordingFacts& facts, const std::string& folder) {
  const auto recording = encode_job(from, job, facts);
  if (!recording) return recording.error();

  if (auto made = make_directories(folder); !made) return made;
  const auto written = replace_file(new_recording_path(folder, facts), 0, *recording, Durability::kSynced);
  if (written) return {};
  ::rmdir(folder.c_str());  // Removes it only if it is empty.
  return written.error();
}

}  // namespace fw
