#include "formats/logs/workload_log.h"

#include <algorithm>
#include <utility>

#include "core/workload.h"
#include "formats/text/json.h"

namespace fw {

WorkloadLog::WorkloadLog(const LogOptions& options)
    : scanner_(options.patterns), documents_([this](std::string_view json, std::int64_t /*line*/) {
        take_document(json);
        return Result<void>();
      }) {
  scanner_.training.on_restart = [this] { steps_.clear(); };
  scanner_.training.before_step = [this](const Labels& labels, StepTrack& track) {
    if (track.records_held() >= steps_.stride()) keep_steps(labels, track);
  };
}

void WorkloadLog::keep_steps(const Labels& labels, StepTrack& track) {
  steps_.add(labels, track.drain(), track.clock().value_or(0));
}

void WorkloadLog::keep_collectives() {
  for (Batch& batch : scanner_.inspector.drain()) collectives_.add(batch.labels, batch.readings, batch.time);
}

// An Inspector record over several lines, or Hugging Face's trainer_state.json.
void WorkloadLog::take_document(std::string_view json) {
  if (scanner_.inspector.take(json) || !contains(json, "\"log_history\"")) return;
  std::map<std::int64_t, StepRecord> entries;
  const auto parsed = visit_json_values(json, [&](const JsonPath& path, std::string_view text) {
    const auto value = take_number(text);
    if (path.size() == 3 && path[0] == "log_history" && value && is_one_of(path[2], {"step", "loss"}))
      entries[parse_integer(path[1]).value_or(0)].set(path[2], *value);
  });
  if (!parsed) ++losses[loss::kDamagedLine];
  for (const auto& [index, record] : entries) {
    if (record.loss || index == entries.rbegin()->first) take(record, "Hugging Face Trainer");
  }
}

void WorkloadLog::take(const Line& line) {
  constexpr std::size_t kLongestLine = 1 << 16;
  constexpr std::int64_t kRecordsPerPoint = 64;
  if (!has_text_ && !trim(line.text).empty()) is_json_document_ = trim(line.text) == "{";
  has_text_ |= !trim(line.text).empty();
  if (is_json_document_) {
    is_json_document_ = documents_.feed(line) && documents_.is_inside();
  } else if (line.end == Line::End::kCut) {
    ++losses[loss::kUnfinishedLine];
  } else if (line.text.size() <= kLongestLine) {
    scanner_.take(line.text);
  }
  if (scanner_.inspector.records_held() >= kRecordsPerPoint * collectives_.stride()) keep_collectives();
}

GpuLog WorkloadLog::finish(const LogOptions& options) {
  GpuLog log{.documents = scanner_.drain_documents(true), .losses = losses, .is_workload = true};
  bool has_clock = false;
  log.dated = false;
  for (auto& [labels, track] : scanner_.training.tracks()) {
    keep_steps(labels, track);
    has_clock |= track.clock().has_value();
    log.dated |= track.is_dated();
  }
  keep_collectives();
  // One clock must do, and the steps' is the one that matters.
  if (steps_.empty()) {
    collectives_.move_into(log);
    log.dated = log.span.start > 0;
  } else {
    steps_.move_into(log);
    if (!has_clock) log.documents.push_back(note("The log has no times, so it says nothing of speed."));
  }
  if (!log.dated && options.start) log.shift(*options.start - log.span.start);
  return log;
}

}  // namespace fw
