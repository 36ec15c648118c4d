#include "store/folder/copy_job.h"

#include <cstdio>

#include "core/base/text.h"
#include "os/files/files.h"
#include "os/files/leftovers.h"
#include "store/folder/layout.h"
#include "store/recording/frame.h"
#include "store/recording/recording_writer.h"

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

Result<void> move_into(const std::string& staging, const std::string& folder) {
  if (!path_exists(folder)) {
    if (auto made = make_directories(folder_of(folder)); !made) return made;
    return std::rename(staging.c_str(), folder.c_str()) == 0 ? Result<void>()
                                                             : system_error("create", folder);
  }
  for (const std::string& path : recordings_in(staging)) {
    if (std::rename(path.c_str(), fmt::format("{}/{}", folder, base_name(path)).c_str()) != 0)
      return system_error("write to", folder);
  }
  return {};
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

Result<void> add_recordings(const std::string& root, const std::string& folder,
                            const std::function<Result<void>(const std::string&)>& write) {
  const std::string staging = scratch_folder(root);
  const CleanupProcess cleanup(staging);
  auto outcome = make_directories(staging);
  if (outcome) outcome = write(staging);
  return outcome ? move_into(staging, folder) : outcome;
}

Result<void> copy_job(Store& from, const Job& job, const RecordingFacts& facts, const std::string& root,
                      const std::string& folder) {
  const auto recording = encode_job(from, job, facts);
  if (!recording) return recording.error();
  return add_recordings(root, folder, [&](const std::string& staging) {
    const auto written = replace_file(new_recording_path(staging, facts), *recording, Durability::kSynced);
    return written ? Result<void>() : written.error();
  });
}

}  // namespace fw
