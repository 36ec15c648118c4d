#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/output/line_parser.h"
#include "formats/training/table_clock.h"
#include "formats/training/training_log.h"

namespace fw {

// Lightning's metrics.csv, and tables like it: a column of steps, and one for each figure. A row fills only
// those that were logged together.
class MetricsTable : public LineParser {
 public:
  explicit MetricsTable(TrainingLog& training) : training_(training) {}

  std::vector<std::string_view> cues() const override { return {"step", "iter"}; }
  bool take(const OutputLine& line) override;
  bool take_leftover(const OutputLine& line) override;
  bool take_first(const OutputLine& line) override;

  // A GPU log may have a step, with its loss or its length. Then only those are read here, and its lines are
  // left to it.
  std::function<bool(std::string_view header)> is_gpu_log = [](std::string_view) { return false; };

 private:
  // It waits for the next, which tells the unit of its time.
  struct FirstRow {
    StepRecord record;
    double time = 0;
  };

  std::optional<double> split_row(std::string_view text);
  void take_row(double step, const Writer& writer);
  void pass_on(StepRecord record, const Writer& writer);
  std::optional<double> number_in(std::size_t column) const;
  void read_cell(std::size_t column, StepRecord& record);

  TrainingLog& training_;
  char delimiter_ = ',';
  std::vector<std::string> titles_;
  std::size_t step_column_ = 0;
  std::optional<std::size_t> loss_column_;
  std::optional<TableClock> clock_;
  std::optional<FirstRow> first_row_;
  bool has_epochs_ = false;
  std::int64_t last_row_ = 0;
  std::vector<std::string_view> cells_;
};

}  // namespace fw
