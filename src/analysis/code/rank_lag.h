#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "analysis/code/rank_intervals.h"
#include "analysis/rules/thresholds.h"

namespace fw {

// Finds the ranks that the others wait for, step after step. It keeps sums by rank and line, and none by
// time.
class LagDetector {
 public:
  void take(const RankInterval& interval);
  std::optional<SlowRanks> slow_ranks(std::optional<double> pipeline_stages, const Thresholds& limits) const;

  // All is of the time after start-up, but `whole`. Work is what a rank does for itself in every step.
  struct RankSums {
    std::map<std::uint32_t, double> by_line;
    double whole = 0, seconds = 0, work = 0, waiting = 0, samples = 0;
    double wait = 0, longest_wait = 0;  // Without a break.
    // The share of work in blocks of a few seconds, which shows how much it drifts.
    double block_seconds = 0, block_work = 0, blocks = 0, block_sum = 0, block_squares = 0;

    double work_share() const { return work / seconds; }
  };
  struct Line {
    RanksAt at;
    bool is_waiting = false;
    double lead = 0;  // Of `at.calling` over the other callees, in a running majority vote.
  };

 private:
  std::uint32_t line_of(const Sighting& sighting);

  std::map<int, RankSums> ranks_;
  std::vector<Line> lines_;
  std::map<std::tuple<std::optional<CodeSite>, Phase, Activity, bool>, std::uint32_t> line_numbers_;
  double pipeline_seconds_ = 0;
  bool are_coupled_ = false;  // Some rank was seen in a collective, or in backward.
};

}  // namespace fw
