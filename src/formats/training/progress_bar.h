#pragma once

#include <string_view>

#include "formats/training/step_record.h"

namespace fw {

// Follows the tqdm or Lightning bar that counts training steps. Those of evaluation and downloads look alike.
class ProgressBars {
 public:
  // False for a line with no bar, or with another.
  bool read(std::string_view line, StepRecord& record);
  // A loss was printed, so the bar before it was the right one.
  void confirm() { is_confirmed_ = total_ > 0; }
  // Whether the last line was of a better bar than those before, which then were no training.
  bool has_switched() const { return has_switched_; }

 private:
  double total_ = 0, count_ = 0;
  bool is_confirmed_ = false, has_switched_ = false;
};

}  // namespace fw
