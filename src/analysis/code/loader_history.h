#pragma once

#include <map>

#include "analysis/code/lost_time.h"

namespace fw {

// What the ranks' workers did, and how long the ranks waited for them.
class LoaderHistory {
 public:
  void add(const StackInterval& interval, const StackCount& count, const StackMeaning& meaning);
  LoaderWorkers finish(const MainThreadTime& time) const;
  // Where that rank's workers spent most of their busy time.
  std::optional<HotLine> line_of(int rank) const;

 private:
  // Threads of the user's own stand in where no process was busy.
  const LineTally& workers() const { return processes_.seconds >= threads_.seconds ? processes_ : threads_; }

  LineTally processes_, threads_;  // While they were busy.
  double waited_ = 0, most_at_once_ = 0;
  TimeRange interval_;
  std::map<int, double> alive_;  // Workers' seconds in that interval, by rank.
};

}  // namespace fw
