#include "query/code/stack_totals.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

namespace fw {
namespace {

class StackAdder {
 public:
  StackAdder(TimeRange range, const TotalsRequest& request)
      : range_(range),
        request_(request),
        length_(std::max<Millis>(1, (range.length() + request.slices - 1) / request.slices)) {
    if (request.slices > 1) totals_.step = length_;
  }

  void take(const StackProfile& profile) {
    note_threads(profile);
    if (!are_ranks_merged_ && chosen_ranks_.size() > request_.ranks_apart) merge_ranks();
    std::map<Millis, Sums> by_slice;
    for (const StackInterval& interval : profile.intervals) {
      if (!interval.time.meets(range_)) continue;
      const Millis first = (std::max(interval.time.start, range_.start) - range_.start) / length_;
      for (Millis i = first; i < request_.slices && slice(i).start <= interval.time.end; ++i)
        add(interval, slice(i), by_slice[i]);
    }
    std::vector<StackInterval> slices;
    for (const auto& [index, sums] : by_slice) {
      std::vector<StackCount>& counts = slices.emplace_back(StackInterval{slice(index), {}}).counts;
      for (const auto& [key, sum] : sums) {
        const auto& [rank, role, stack] = key;
        counts.push_back({rank, role, ThreadState::kUnknown, stack,
                          static_cast<std::uint32_t>(std::llround(sum.samples)), sum.seconds});
      }
    }
    totals_.stacks.add(profile, slices);
    totals_.stacks.fold_to_fit(TotalsRequest{}.room);
  }

  StackTotals finish() && {
    totals_.stacks.fold_to_fit(request_.room);
    return std::move(totals_);
  }

 private:
  struct Sum {
    double samples = 0, seconds = 0;
  };
  using Sums = std::map<std::tuple<int, ThreadRole, std::uint32_t>, Sum>;

  TimeRange slice(Millis index) const {
    return {range_.start + index * length_, std::min(range_.end, range_.start + (index + 1) * length_)};
  }

  void note_threads(const StackProfile& profile) {
    for (const StackInterval& interval : profile.intervals) {
      for (const StackCount& count : interval.counts) {
        totals_.ranks.insert(count.rank);
        if (!request_.threads.has_rank(count.rank)) continue;
        chosen_ranks_.insert(count.rank);
        totals_.roles.insert(count.role);
      }
    }
  }

  void merge_ranks() {
    are_ranks_merged_ = true;
    const CountedStacks apart = std::exchange(totals_.stacks, {});
    StackCopier copier(apart.tree(), totals_.stacks.tree());
    for (CountedStacks::Interval interval : apart.intervals()) {
      for (CountedStacks::Count& count : interval.counts) count.rank = kAllRanks;
      totals_.stacks.add(std::move(interval), copier);
    }
  }

  void add(const StackInterval& interval, TimeRange within, Sums& sums) {
    const Millis length = interval.time.length();
    const double part =
        length > 0 ? static_cast<double>(interval.time.overlap(within)) / static_cast<double>(length) : 0;
    if (part <= 0) return;
    totals_.step = std::max(totals_.step, length);
    for (const StackCount& count : interval.counts) {
      if (!request_.threads.has(count)) continue;
      Sum& sum = sums[{are_ranks_merged_ ? kAllRanks : count.rank, count.role, count.stack}];
      sum.samples += count.samples * part;
      sum.seconds += count.seconds * part;
    }
  }

  TimeRange range_;
  const TotalsRequest& request_;
  Millis length_;
  StackTotals totals_;
  std::set<int> chosen_ranks_;
  bool are_ranks_merged_ = false;
};

}  // namespace

Result<StackTotals> total_stacks(Store& store, const Job& job, TimeRange range,
                                 const TotalsRequest& request) {
  StackAdder adder(range, request);
  const auto read = store.stacks(job, range, [&](const StackProfile& profile) { adder.take(profile); });
  return read ? Result(std::move(adder).finish()) : read.error();
}

}  // namespace fw
