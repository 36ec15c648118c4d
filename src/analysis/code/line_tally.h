#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/code/code_assessment.h"

namespace fw {

// Threads' time by the line of the user's code. Time without such a line counts only in the totals.
class LineTally {
 public:
  struct Line {
    double seconds = 0;
    double while_starved = 0;  // The part of them in which the GPUs were short of work.
    std::set<int> ranks;
    std::map<std::string, double> by_callee;
    Phase phase = Phase::kOther;
  };
  using Score = std::function<double(const Line&)>;

  // `starved` is the share of the count's interval in which the GPUs were.
  void add(const StackCount& count, const StackMeaning& meaning, double starved = 0);
  // For time that is known only by its phase.
  void add(double more) { seconds += more; }

  // The hottest line of the hottest function, since a slow loop spreads over several.
  std::optional<HotLine> hottest(const Score& score = &Line::seconds) const;
  std::vector<HotLine> lines(ThreadRole role, double of_seconds) const;

  double seconds = 0, while_starved = 0, blocked = 0, in_files = 0;  // The last two overlap.

 private:
  std::map<CodeSite, Line> lines_;
};

}  // namespace fw
