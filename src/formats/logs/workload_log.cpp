#include "formats/logs/workload_log.h"

#include "core/job/note.h"
#include "formats/text/json.h"
#include "formats/training/lines/line_fields.h"

namespace fw {

WorkloadLog::WorkloadLog(const LogOptions& options) : parsers(options.patterns) {
  constexpr std::int64_t kRecordsPerPoint = 64;
  parsers.training.on_restart = [this] { steps_.clear(); };
  parsers.training.before_step = [this](const Labels& labels, StepTrack& track) {
    if (track.records_held() >= steps_.stride()) keep_steps(labels, track);
  };
  parsers.inspector.after_record = [this] {
    if (parsers.inspector.records_held() >= kRecordsPerPoint * collectives_.stride()) keep_collectives();
  };
}

void WorkloadLog::keep_steps(const Labels& labels, StepTrack& track) {
  steps_.add(labels, track.drain(), track.clock().value_or(0));
}

void WorkloadLog::keep_collectives() {
  for (Batch& batch : parsers.inspector.drain()) collectives_.add(batch.labels, batch.readings, batch.time);
}

bool WorkloadLog::take_document(std::string_view json) {
  if (parsers.inspector.take_record(json)) return true;
  if (!has_key(json, "\"log_history\"")) return false;
  std::map<std::int64_t, StepRecord> entries;
  const auto parsed = visit_json_values(json, [&](const JsonPath& path, std::string_view text) {
    const auto value = take_number(text);
    if (path.size() != 3 || path[0] != "log_history" || !value) return;
    if (is_one_of(path[2], {"step", "loss"}))
      entries[parse_integer(path[1]).value_or(0)].set(path[2], *value);
    if (path[2] == "grad_norm") entries[parse_integer(path[1]).value_or(0)].grad_norm = value;
  });
  if (!parsed) ++parsers.training.losses[loss::kDamagedLine];
  for (const auto& [index, record] : entries) {
    if (record.loss || index == entries.rbegin()->first)
      parsers.training.take(record, "Hugging Face Trainer", Trust::kFramework);
  }
  return true;
}

GpuLog WorkloadLog::finish(std::int64_t lines) {
  GpuLog log = GpuLog::of_documents(parsers.drain_documents(/*is_over=*/true));
  Endings::Told ending = parsers.endings.drain(/*is_over=*/true, lines);
  log.events = std::move(ending.events);
  log.documents.insert(log.documents.end(), ending.documents.begin(), ending.documents.end());
  bool has_clock = false;
  for (auto& [labels, track] : parsers.training.tracks()) {
    keep_steps(labels, track);
    has_clock |= track.clock().has_value();
    log.dated |= track.is_dated();
  }
  if (steps_.empty()) return log;
  steps_.move_into(log);
  if (!has_clock)
    log.documents.push_back(note("The steps have no times, so the log says nothing of their speed."));
  return log;
}

std::optional<Part> WorkloadLog::finish_collectives() {
  keep_collectives();
  if (collectives_.empty()) return std::nullopt;
  Part part;
  part.name = "NCCL's Inspector";
  part.log = GpuLog{.is_workload = true};
  collectives_.move_into(*part.log);
  part.log->dated = part.log->span.start > 0;
  return part;
}

}  // namespace fw
