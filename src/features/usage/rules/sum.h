#pragma once

#include "features/usage/rules/tally.h"

namespace fw {

inline constexpr std::size_t kPatternCount = std::size(kWastePatterns);
using ByPattern = std::array<double, kPatternCount>;

// A tally while it is being summed. A job's allocations come together, under a number above 0.
class TallySum {
 public:
  void add(const GpuAllocation& allocation, const Hours& hours, double share, std::size_t job);
  Tally finish();

 private:
  void close_job();

  Tally tally_;
  ByPattern seconds_{};
  std::size_t job_ = 0;
  GpuTime in_job_;
  Millis interrupted_at_ = 0;
  std::vector<double> activities_;
};

}  // namespace fw
