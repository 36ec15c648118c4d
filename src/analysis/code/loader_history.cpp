#include "analysis/code/loader_history.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fw {

void LoaderHistory::add(const StackInterval& interval, const StackCount& count, const StackMeaning& meaning) {
  if (count.role == ThreadRole::kMain) {
    if (meaning.phase == Phase::kData && meaning.activity == Activity::kLoaderWait) waited_ += count.seconds;
    return;
  }
  const bool is_busy = meaning.activity != Activity::kIdle && meaning.activity != Activity::kUnknown &&
                       meaning.activity != Activity::kSetUp;
  if (count.role == ThreadRole::kOther) {
    // A launcher waits, and a thread that computes gradients has no line of the user's.
    const bool loads = meaning.phase == Phase::kData || count.state != ThreadState::kSleeping;
    if (is_busy && loads && meaning.site && meaning.phase != Phase::kStartUp) threads_.add(count, meaning);
    return;
  }
  if (is_busy) processes_.add(count, meaning);
  if (std::exchange(interval_, interval.time) != interval.time) alive_.clear();
  if (interval.time.length() > 0)
    most_at_once_ =
        std::max(most_at_once_, (alive_[count.rank] += count.seconds) / to_seconds(interval.time.length()));
}

LoaderWorkers LoaderHistory::finish(const MainThreadTime& time) const {
  const double loop = time.seconds_after_start_up(), data = time.of(VerdictCause::kDataLoading).seconds;
  if (loop <= 0 || data <= 0) return {};
  const bool were_waited_for = waited_ >= data / 2;
  const LineTally& busy = were_waited_for ? workers() : processes_;
  LoaderWorkers loader{.count = &busy == &processes_ ? std::round(most_at_once_) : 0,
                       .busy = busy.seconds / loop,
                       .blocked = busy.seconds > 0 ? busy.blocked / busy.seconds : 0,
                       .were_waited_for = were_waited_for,
                       .line = busy.hottest()};
  if (busy.seconds > 0) loader.count = std::max(loader.count, std::ceil(loader.busy - 0.1));
  if (loader.line) loader.line->role = &busy == &processes_ ? ThreadRole::kLoader : ThreadRole::kOther;
  // A batch from another process costs more than one made on the spot.
  constexpr double kHandingOver = 1.25;
  // The same work would have to fit into the time of all the rest.
  if (loop > data)
    loader.needed =
        std::ceil((were_waited_for ? busy.seconds : busy.seconds + data * kHandingOver) / (loop - data));
  return loader;
}

std::optional<HotLine> LoaderHistory::line_of(int rank) const {
  return workers().hottest([&](const LineTally::Line& line) {
    return line.ranks.contains(rank) ? line.seconds / static_cast<double>(line.ranks.size()) : 0;
  });
}

}  // namespace fw
