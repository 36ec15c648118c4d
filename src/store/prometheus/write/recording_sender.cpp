#include "store/prometheus/write/recording_sender.h"

#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/job/document.h"
#include "core/job/run_notes.h"
#include "core/metrics/catalogue.h"
#include "core/metrics/exposed_names.h"
#include "os/process/clock.h"
#include "store/prometheus/names.h"
#include "store/recording/column_codec.h"

namespace fw {
namespace {

// Mimir takes 2,048 bytes in a label.
constexpr std::size_t kPieceLength = 1500;
// Prometheus refuses a whole request for one sample that is an hour old.
constexpr Millis kOldestSample = 30 * kMinute;
constexpr std::size_t kDocumentsRepeated = 256;

// They end between characters.
std::vector<std::string_view> pieces_of(std::string_view text) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    std::size_t length = std::min(text.size(), kPieceLength);
    while (length < text.size() && (text[length] & 0xc0) == 0x80) ++length;
    pieces.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return pieces;
}

}  // namespace

RecordingSender::RecordingSender(RecordingFacts facts, const EngineOptions& options, WriteRequest& samples,
                                 WriteRequest& records)
    : facts_(std::move(facts)),
      options_(options),
      samples_(samples),
      records_(records),
      writer_(std::to_string(wall_time())),
      last_repeat_(wall_time()) {
  if (facts_.agent == RecordingFacts::kOfNode) facts_.id = kNodePrefix + facts_.node;
  recorded_ = new_line(engine_name::kRecorded, {}, /*is_of_job=*/true);
  update(facts_);
}

RecordingSender::Line RecordingSender::new_line(const std::string& name, Labels labels,
                                                bool is_of_job) const {
  labels["__name__"] = name;
  if (is_of_job) labels.insert({{kJobIdLabel, facts_.id}, {kRecordingLabel, facts_.recording}});
  labels.insert(options_.labels.begin(), options_.labels.end());
  return {WriteRequest::encode_labels(labels)};
}

RecordingSender::Line RecordingSender::line_of(const Labels& subject, std::string_view key, Kind kind) const {
  Labels labels = subject;
  const bool is_of_job = facts_.agent != RecordingFacts::kOfNode;
  for (const char* name : {label::kPart, label::kWorker}) labels.erase(is_of_job ? "" : name);
  if (const Metric* metric = find_metric(key)) return new_line(series_name(*metric), labels, is_of_job);
  labels["key"] = key;
  return new_line(kind == Kind::kCounter ? engine_name::kOtherCounter : engine_name::kOtherGauge, labels,
                  is_of_job);
}

// A series can have one sample at a time, and only in order.
void RecordingSender::append(Line& line, Millis time, double value) {
  if (time < line.last - kSecond) {
    ++losses_[loss::kUnsentSample];
    return;
  }
  line.last = std::max(time, line.last + 1);
  const Point point{line.last, value};
  samples_.add(line.labels, {&point, 1});
}

std::vector<std::string> RecordingSender::spell_record(const char* type, const std::string& data) {
  Labels labels = {{"type", type}, {"serial", fmt::format("{}.{:06}", writer_, serial_++)}};
  // What jobs are looked up by.
  if (std::string_view(type) == record_type::kFacts)
    labels.insert({{"created", std::to_string(facts_.created)},
                   {"name", facts_.name.substr(0, kNameLabelLength)},
                   {"user", facts_.user},
                   {"scheduler_ids", " " + join(facts_.scheduler_ids, " ") + " "}});
  const auto pieces = pieces_of(data);
  std::vector<std::string> spelled;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    labels["piece"] = fmt::format("{}/{}", i + 1, pieces.size());
    labels["data"] = pieces[i];
    spelled.push_back(new_line(engine_name::kRecord, labels, /*is_of_job=*/true).labels);
  }
  return spelled;
}

void RecordingSender::send_record(const std::vector<std::string>& pieces) {
  const Point point{last_record_ = std::max(wall_time(), last_record_), 1};
  for (const std::string& labels : pieces) records_.add(labels, {&point, 1});
}

void RecordingSender::send_standing_records() {
  last_repeat_ = last_record_ = std::max(wall_time(), last_record_ + 1);
  send_record(facts_record_);
  for (const auto& document : documents_) send_record(document);
}

void RecordingSender::update(const RecordingFacts& facts) {
  const std::string id = facts_.id;
  facts_ = facts;
  facts_.id = id;
  facts_.command = options_.shared_command(facts_.command);
  facts_record_ = spell_record(record_type::kFacts, encode(facts_));
  send_record(facts_record_);
  rebuild_presence();
}

void RecordingSender::rebuild_presence() {
  std::map<std::string, Line> lines;
  const auto add = [&](const char* name, const Labels& labels, bool is_of_job) {
    Line line = new_line(name, labels, is_of_job);
    if (const auto known = presence_.extract(line.labels)) line.last = known.mapped().last;
    lines.emplace(line.labels, line);
  };
  const bool is_of_job = facts_.agent != RecordingFacts::kOfNode;
  const Labels about = job_info_labels(facts_);
  if (is_of_job) add(engine_name::kJobInfo, about, true);
  for (const auto& [labels, gpu] : gpus_) {
    Labels held = labels;
    held.insert(about.begin(), about.end());
    if (is_of_job) add(engine_name::kGpuJobInfo, held, true);
    if (facts_.agent != RecordingFacts::kOfJob) add(engine_name::kGpuInfo, gpu_info_labels(gpu), is_of_job);
  }
  for (const auto& [labels, line] : std::exchange(presence_, std::move(lines))) {
    if (line.last > 0) samples_.add_end(labels, line.last + 1);
  }
}

void RecordingSender::add_presence(Millis time) {
  if (time <= last_presence_) return;
  last_presence_ = time;
  append(recorded_, time, to_seconds(time - facts_.start));
  for (auto& [labels, line] : presence_) append(line, time, 1);
}

// A reader takes the schedule's interval for a sample's, unless it is told that the metric is read less
// often.
void RecordingSender::note_pace(std::string_view key, const Point& point) {
  if (facts_.from_log || point.interval <= facts_.schedule.interval_at(point.time - facts_.start)) return;
  Millis& known = paces_[std::string(key)];
  if (point.interval * 2 <= known * 3) return;
  known = point.interval;
  send_record(documents_.emplace_back(spell_record(record_type::kPace, fmt::format("{} {}", known, key))));
}

void RecordingSender::add_batch(const Batch& batch, Millis now) {
  const bool is_sent = facts_.agent != RecordingFacts::kOfJob || batch.labels.contains(label::kWorker);
  for (const auto& [metric, value] : batch.readings)
    note_pace(metric->key, {batch.time, value, batch.interval});
  if (!is_sent) return;
  if (std::abs(now - batch.time) > kOldestSample) {
    losses_[loss::kUnsentSample] += std::ssize(batch.readings);
    return;
  }
  auto& lines = lines_[batch.labels];
  for (const auto& [metric, value] : batch.readings) {
    auto line = lines.find(metric);
    if (line == lines.end())
      line = lines.emplace(metric, line_of(batch.labels, metric->key, metric->kind)).first;
    append(line->second, batch.time, restore(quantize(value, metric->precision), metric->precision));
  }
}

void RecordingSender::add_series(const SeriesInfo& info, PointSpan points) {
  Points distinct;
  for (const Point& point : points) {
    note_pace(info.key, point);
    if (!distinct.empty() && distinct.back().time == point.time) distinct.pop_back();
    distinct.push_back(point);
  }
  samples_.add(line_of(info.labels, info.key, info.kind).labels, distinct);
}

Result<void> RecordingSender::write(const Tick& tick) {
  const Millis now = wall_time();
  // A node's GPUs come all together, so the others are gone: slices, once MIG is set up anew.
  bool gpus_changed =
      facts_.agent == RecordingFacts::kOfNode && std::ranges::any_of(tick.documents, is_a<GpuInfo>);
  if (gpus_changed) gpus_.clear();
  for (const Document& document : tick.documents) {
    const auto pieces = spell_record(record_type::kDocument, encode(document));
    send_record(pieces);
    if (documents_.size() < kDocumentsRepeated) documents_.push_back(pieces);
    is_attached_ |= is_a<Attached>(document);
    const auto gpu = read_as<GpuInfo>(document);
    if (!gpu) continue;
    // Rules join on these series to page a job's owner.
    const bool is_held = !gpu->is_guessed() && !gpu->is_withdrawn();
    gpus_changed |= is_held ? gpus_.emplace(document.labels, *gpu).second : gpus_.erase(document.labels) > 0;
  }
  if (gpus_changed) rebuild_presence();

  std::set<Labels> marks;
  for (const Event& event : tick.events) {
    send_record(spell_record(record_type::kEvent, encode(event)));
    Labels labels = event.labels;
    labels.insert({{"kind", event.kind},
                   {"class", std::string(fault_class_name(event.fault_class))},
                   {"code", event.code ? std::to_string(*event.code) : ""}});
    if (std::abs(now - event.time) < kOldestSample) marks.insert(std::move(labels));
  }
  // For dashboards.
  const Point mark{++last_record_, 1};
  for (const Labels& labels : marks)
    records_.add(new_line(engine_name::kEvent, labels, facts_.agent != RecordingFacts::kOfNode).labels,
                 {&mark, 1});

  Millis newest = 0;
  for (const Batch& batch : tick.batches) {
    add_batch(batch, now);
    if (std::abs(now - batch.time) <= kOldestSample) newest = std::max(newest, batch.time);
  }
  add_presence(newest);
  for (const auto& profile : tick.stacks) phases_.add(*profile);
  for (const Batch& batch : phases_.take(!is_attached_, phase_labels(facts_), now)) add_batch(batch, now);

  add_losses(losses_, tick.losses);
  if (losses_ != sent_losses_ && now - last_losses_ > 10 * kMinute) {
    last_losses_ = now;
    send_record(spell_record(record_type::kLosses, encode(sent_losses_ = losses_)));
  }
  if (now - last_repeat_ > kRecordsRepeatEvery) send_standing_records();
  return {};
}

Result<void> RecordingSender::finish(const Ending& ending) {
  for (const Batch& batch : phases_.take_all(!is_attached_, phase_labels(facts_)))
    add_batch(batch, wall_time());
  // The node's series go on in its next recording.
  if (facts_.agent != RecordingFacts::kOfNode) {
    const auto end = [&](const Line& line) {
      if (line.last > 0) samples_.add_end(line.labels, line.last + 1);
    };
    end(recorded_);
    for (const auto& [labels, line] : presence_) end(line);
    for (const auto& [labels, lines] : lines_) {
      for (const auto& [metric, line] : lines) end(line);
    }
  }
  if (losses_ != sent_losses_) send_record(spell_record(record_type::kLosses, encode(losses_)));
  // In case the first ones were lost.
  send_standing_records();
  send_record(spell_record(record_type::kEnd, encode(ending)));
  return {};
}

}  // namespace fw
