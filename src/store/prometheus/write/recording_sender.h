#pragma once

#include "core/hardware/gpu_info.h"
#include "formats/prometheus/remote_write.h"
#include "store/prometheus/options.h"
#include "store/recording/records.h"
#include "store/sink.h"
#include "store/stacks/phase_series.h"

namespace fw {

// Spells one recording as series for remote write. A node's readings go out once, from the agent's recording
// of the node and with no job's labels; the agent's recording of a job adds only its worker's.
class RecordingSender : public Sink {
 public:
  // The options and the requests must outlive it.
  RecordingSender(RecordingFacts facts, const EngineOptions& options, WriteRequest& samples,
                  WriteRequest& records);
  RecordingSender(RecordingFacts, EngineOptions&&, WriteRequest&, WriteRequest&) = delete;

  void update(const RecordingFacts& facts);
  Result<void> write(const Tick& tick) override;
  Result<void> finish(const Ending& ending) override;

  // For a job that is already over.
  void add_series(const SeriesInfo& info, PointSpan points);
  void add_presence(Millis time);

 private:
  struct Line {
    std::string labels;  // Encoded.
    Millis last = -kForever;
  };

  Line new_line(const std::string& name, Labels labels, bool is_of_job) const;
  Line line_of(const Labels& subject, std::string_view key, Kind kind) const;
  void append(Line& line, Millis time, double value);
  void add_batch(const Batch& batch, Millis now);
  void note_pace(std::string_view key, const Point& point);
  void rebuild_presence();
  std::vector<std::string> spell_record(const char* type, const std::string& data);
  void send_record(const std::vector<std::string>& pieces);
  void send_standing_records();

  RecordingFacts facts_;
  const EngineOptions& options_;
  WriteRequest &samples_, &records_;
  std::string writer_;
  std::int64_t serial_ = 0;
  Millis last_record_ = 0, last_repeat_ = 0, last_losses_ = 0, last_presence_ = 0;
  std::map<Labels, std::map<const Metric*, Line>> lines_;
  std::map<Labels, GpuInfo> gpus_;
  std::map<std::string, Line> presence_;  // The info series, by their labels.
  Line recorded_;
  std::vector<std::string> facts_record_;
  std::vector<std::vector<std::string>> documents_;
  std::map<std::string, Millis, std::less<>> paces_;
  Losses losses_, sent_losses_;
  LivePhases phases_;  // Stacks themselves are never sent.
  bool is_attached_ = false;
};

}  // namespace fw
