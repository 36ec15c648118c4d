#pragma once

#include <string>
#include <vector>

#include "core/code/stack_profile.h"
#include "core/metrics/series.h"
#include "core/metrics/tick.h"
#include "store/recording/records.h"
#include "store/stacks/counted_stacks.h"

// The shares of the phases in the time of a recording's main threads, as the series `phase_*`.
namespace fw {

std::vector<std::string> phase_keys();
// Its ranks are a part of its worker.
Labels phase_labels(const RecordingFacts& facts);

// One batch for each interval that ends after `after`. A merged interval is given minute by minute.
std::vector<Batch> phase_batches(const StackProfile& profile, bool is_from_start, const Labels& labels,
                                 Millis after = -kForever);
std::vector<Series> phase_series(const StackProfile& profile, bool is_from_start, const Labels& labels);

// The same, tick after tick, in bounded memory. What was start-up is only known once steps have followed it,
// so the first batches come late.
class LivePhases {
 public:
  void add(const StackProfile& profile);
  // Those that are settled.
  std::vector<Batch> take(bool is_from_start, const Labels& labels, Millis now);
  std::vector<Batch> take_all(bool is_from_start, const Labels& labels);

 private:
  std::vector<Batch> waiting_batches(bool is_from_start, const Labels& labels) const;
  void retire_waiting();

  CountedStacks given_;  // As one interval: it tells what the waiting stacks mean.
  CountedStacks waiting_;
  Millis looked_at_ = -kForever;
};

}  // namespace fw
