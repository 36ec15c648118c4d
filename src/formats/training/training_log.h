#pragma once

#include <functional>
#include <map>
#include <set>

#include "formats/training/line_fields.h"
#include "formats/training/model_lines.h"
#include "formats/training/producers.h"
#include "formats/training/progress_bar.h"
#include "formats/training/step_track.h"
#include "formats/training/user_pattern.h"

namespace fw {

// The steps in a job's output, whichever framework wrote it.
class TrainingLog {
 public:
  explicit TrainingLog(std::vector<UserPattern> patterns) : patterns_(std::move(patterns)) {}

  // Called before a track takes a new step, and so when its last one is complete.
  std::function<void(const Labels&, StepTrack&)> before_step = [](const Labels&, StepTrack&) {};
  // Called when all steps so far turn out to have been something else.
  std::function<void()> on_restart = [] {};

  std::int64_t default_rank = 0;  // For a step file's lines that name none.

  // Returns whether the line was a step's.
  bool take_line(std::string_view line);
  void take(StepRecord record, std::string_view producer, Trust trust);

  bool has_steps() const { return trust_ != Trust::kNone; }
  // By their labels.
  std::map<Labels, StepTrack>& tracks() { return tracks_; }
  // The fields of its document.
  Labels describe() const;

 private:
  bool take_from(const Producer& producer, std::string_view line);
  bool take_closing_figures(std::string_view line);
  void take_json_line(StepRecord record);
  std::pair<const Labels, StepTrack>* track_of(const StepRecord& record);

  std::vector<UserPattern> patterns_;
  const Producer* last_producer_ = nullptr;
  ProgressBars bars_;
  LineClock clock_;
  ModelLines model_lines_;
  std::optional<double> stated_batch_;
  Trust trust_ = Trust::kNone;
  std::string_view producer_;
  std::map<Labels, StepTrack> tracks_;
  std::map<std::int64_t, std::pair<const Labels, StepTrack>*> by_rank_;
  Labels facts_;
  std::optional<double> last_step_;
  std::set<std::optional<std::int64_t>> ranks_at_nan_;
  std::int64_t json_lines_ = 0, steps_beside_json_ = 0;
};

}  // namespace fw
