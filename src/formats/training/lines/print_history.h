#pragma once

#include <array>

#include "formats/output/line_parser.h"
#include "formats/training/lines/plain_print.h"
#include "formats/training/steps/step_record.h"

namespace fw {

// What only the prints before it can tell of a plain print.
class PrintHistory {
 public:
  // The output ends inside one of its numbers.
  bool is_cut(const Line& line);
  // It is of another loop than training's, as "batch 3 loss 9" is among lines of "step 50 loss 1".
  bool is_outranked(const PlainPrint& print);
  // Samples a second, by a count such as "[640/60000 (1%)]" and the record's time.
  std::optional<double> samples_rate(double count, const StepRecord& record);
  // Gives the record the loop's own times.
  void add_durations(const PlainPrint& print, StepRecord& record);

 private:
  // At the epoch's first line.
  struct FirstMean {
    double steps = 0, mean = 0;
  };

  struct Mark {
    double count;
    Millis time;
  };

  std::size_t last_length_ = 0;
  std::array<std::int64_t, PlainPrint::kStep + 1> lines_by_standing_{};
  std::optional<Mark> mark_;
  std::optional<double> last_count_;
  bool counts_batches_ = false;
  std::optional<double> last_timed_step_;
  double first_step_ = 0;
  FirstMean first_own_, first_data_;
};

}  // namespace fw
