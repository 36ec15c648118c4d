#include "analysis/code/rank_lag.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace fw {
namespace {

using RankSums = LagDetector::RankSums;
using SharesByLine = std::map<std::uint32_t, double>;

struct RankAndSums {
  int rank;
  const RankSums* sums;
};

// The variance of a share that was found by sampling.
double sampling_variance(double share, double samples) {
  const double cautious = (share * samples + 1) / (samples + 2);
  return cautious * (1 - cautious) / (samples + 2);
}

// Ranks that share too few cores take turns at being slow, for seconds at a time, so samples that are close
// together are not independent.
double drift_variance(const RankSums& rank) {
  constexpr double kFewestBlocks = 4;
  if (rank.blocks < kFewestBlocks) return 1;
  const double mean = rank.block_sum / rank.blocks;
  return std::max((rank.block_squares / rank.blocks - mean * mean) / (rank.blocks - 1),
                  sampling_variance(rank.work_share(), rank.samples));
}

// The ranks that do no more work than most, taken together.
struct QuickRanks {
  SharesByLine shares;
  const RankSums* usual = nullptr;
  double waiting = 0;  // Without the longest wait, which may be for something that happened once.

  explicit QuickRanks(const std::vector<RankAndSums>& by_work) {
    const std::size_t count = by_work.size() / 2;
    usual = by_work[(count - 1) / 2].sums;
    for (std::size_t i = 0; i < count; ++i) {
      const RankSums& rank = *by_work[i].sums;
      const double whole = rank.seconds * static_cast<double>(count);
      for (const auto& [line, seconds] : rank.by_line) shares[line] += seconds / whole;
      waiting += (rank.waiting - rank.longest_wait) / whole;
    }
  }

  double at(std::uint32_t line) const { return shares.contains(line) ? shares.at(line) : 0; }
};

struct Lag {
  int rank = 0;
  std::uint32_t line = 0;
  double own = 0, usual = 0;  // Shares at that line.
  double excess = 0;          // Of all its work.
  double of_run = 0;
};

class LagSearch {
 public:
  LagSearch(const std::vector<RankAndSums>& by_work, const std::vector<LagDetector::Line>& lines,
            const Thresholds& limits)
      : quick_(by_work),
        lines_(lines),
        limits_(limits),
        // The more ranks there are, the further the furthest strays by chance.
        deviations_(2.8 + std::sqrt(2 * std::log(static_cast<double>(by_work.size())))) {}

  std::optional<Lag> lag_of(const RankAndSums& one) const {
    constexpr double kMostlyWaitedFor = 0.6;
    const RankSums& rank = *one.sums;
    const double excess = rank.work_share() - quick_.usual->work_share();
    if (excess < limits_.slow_rank_share ||
        quick_.waiting < std::max(limits_.slow_rank_share, kMostlyWaitedFor * excess))
      return std::nullopt;
    Lag lag{.rank = one.rank, .excess = excess, .of_run = excess * rank.seconds / rank.whole};
    for (const auto& [line, seconds] : rank.by_line) {
      const double own = seconds / rank.seconds, usual = quick_.at(line);
      if (lines_[line].is_waiting || own - usual <= lag.own - lag.usual) continue;
      lag.line = line;
      lag.own = own;
      lag.usual = usual;
    }
    if (lag.own == 0) return std::nullopt;
    return has_line_of_its_own(rank, lag) || is_slower_throughout(rank, lag) ? std::optional(lag)
                                                                             : std::nullopt;
  }

  std::optional<std::uint32_t> line_of_waiting(const RankSums& slowest) const {
    std::optional<std::uint32_t> found;
    double most = -1;
    for (const auto& [line, share] : quick_.shares) {
      const double more =
          share - (slowest.by_line.contains(line) ? slowest.by_line.at(line) / slowest.seconds : 0);
      if (!lines_[line].is_waiting || more <= most) continue;
      most = more;
      found = line;
    }
    return found;
  }

 private:
  bool is_significant(double difference, double variance) const {
    return difference > deviations_ * std::sqrt(variance);
  }

  // A lack of cores stretches all of a rank's work alike, and no sleep. It cannot explain such a line.
  bool has_line_of_its_own(const RankSums& rank, const Lag& lag) const {
    constexpr double kTimesAsLong = 4;
    const Activity activity = lines_[lag.line].at.activity;
    const bool stands_out =
        activity == Activity::kSleep || (activity != Activity::kModel && lag.own > kTimesAsLong * lag.usual);
    return stands_out && 2 * (lag.own - lag.usual) >= limits_.slow_rank_share &&
           is_significant(lag.own - lag.usual, sampling_variance(lag.own, rank.samples) +
                                                   sampling_variance(lag.usual, quick_.usual->samples));
  }

  bool is_slower_throughout(const RankSums& rank, const Lag& lag) const {
    constexpr double kTimesInShortRun = 1.6;
    const double times =
        rank.seconds >= limits_.straggler_seconds ? 1 + limits_.straggler_gap : kTimesInShortRun;
    return rank.work_share() >= times * quick_.usual->work_share() &&
           is_significant(lag.excess, drift_variance(rank) + drift_variance(*quick_.usual));
  }

  QuickRanks quick_;
  const std::vector<LagDetector::Line>& lines_;
  const Thresholds& limits_;
  double deviations_;
};

// Fewer than a stage, since a pipeline's stages differ by design.
std::size_t most_that_may_lag(std::size_t ranks, std::optional<double> stages, bool seems_pipeline) {
  constexpr std::size_t kStagesIfUnknown = 32;
  if (stages > 1.0)
    return std::max<std::size_t>(1, static_cast<std::size_t>(static_cast<double>(ranks) / *stages)) - 1;
  return !stages && seems_pipeline ? ranks / kStagesIfUnknown : ranks;
}

}  // namespace

std::uint32_t LagDetector::line_of(const Sighting& sighting) {
  const StackMeaning& meaning = *sighting.meaning;
  const auto [entry, is_new] =
      line_numbers_.try_emplace({meaning.site, meaning.phase, meaning.activity, sighting.is_waiting()},
                                static_cast<std::uint32_t>(lines_.size()));
  if (is_new) lines_.push_back({sighting.where(), sighting.is_waiting()});
  Line& line = lines_[entry->second];
  line.lead += line.at.calling == meaning.calling ? sighting.count.seconds : -sighting.count.seconds;
  if (line.lead < 0) {
    line.lead = -line.lead;
    line.at.calling = meaning.calling;
  }
  return entry->second;
}

void LagDetector::take(const RankInterval& interval) {
  constexpr double kBlockSeconds = 2;
  RankSums& rank = ranks_[interval.rank];
  const Sighting& first = interval.main[0];
  const bool is_one_wait =
      interval.main.size() == 1 && first.is_waiting() && (first.is_dormant() || first.is_running());
  if (!is_one_wait) rank.wait = 0;
  for (const Sighting& one : interval.main) {
    const double seconds = one.count.seconds;
    rank.whole += seconds;
    // A thread without frames is on its way out.
    if (one.meaning->phase == Phase::kStartUp || one.meaning->activity == Activity::kUnknown) continue;
    rank.seconds += seconds;
    rank.block_seconds += seconds;
    rank.samples += one.count.samples;
    are_coupled_ |= one.meaning->activity == Activity::kCollective || one.meaning->is_in_backward;
    if (one.traits->is_pipeline) pipeline_seconds_ += seconds;
    if (is_done_by_one_rank(one.meaning->phase)) continue;
    rank.by_line[line_of(one)] += seconds;
    (one.is_waiting() ? rank.waiting : rank.work) += seconds;
    if (!one.is_waiting()) rank.block_work += seconds;
    if (is_one_wait) rank.wait += seconds;
  }
  // With the ends that lie in the intervals before and after.
  if (rank.wait > 0)
    rank.longest_wait = std::max(rank.longest_wait, rank.wait + to_seconds(interval.time.length()));
  if (rank.block_seconds < kBlockSeconds - 0.5) return;
  const double share = std::exchange(rank.block_work, 0) / std::exchange(rank.block_seconds, 0);
  rank.blocks += 1;
  rank.block_sum += share;
  rank.block_squares += share * share;
}

std::optional<SlowRanks> LagDetector::slow_ranks(std::optional<double> pipeline_stages,
                                                 const Thresholds& limits) const {
  constexpr double kSomeOfTheTime = 0.02;
  double longest = 0, all = 0;
  for (const auto& [rank, sums] : ranks_) {
    longest = std::max(longest, sums.seconds);
    all += sums.seconds;
  }
  std::vector<RankAndSums> by_work;
  for (const auto& [rank, sums] : ranks_) {
    // One that was there for only a part of the run cannot be compared by its sums.
    if (sums.seconds > longest / 2) by_work.push_back({rank, &sums});
  }
  if (by_work.size() < 2 || !are_coupled_) return std::nullopt;
  std::ranges::stable_sort(by_work, {}, [](const RankAndSums& one) { return one.sums->work_share(); });

  const LagSearch search(by_work, lines_, limits);
  std::vector<Lag> lags;
  std::vector<int> others;
  for (std::size_t i = by_work.size(); i-- > 0;) {
    const auto lag = search.lag_of(by_work[i]);
    if (lag) lags.push_back(*lag);
    if (!lag) others.push_back(by_work[i].rank);
  }
  const bool seems_pipeline = pipeline_seconds_ > kSomeOfTheTime * all;
  if (lags.empty() || lags.size() > most_that_may_lag(by_work.size(), pipeline_stages, seems_pipeline))
    return std::nullopt;

  const Lag& worst = lags[0];
  SlowRanks slow{.slow = lines_[worst.line].at,
                 .share = worst.of_run,
                 .own_share = worst.own,
                 .usual_share = worst.usual};
  if (const auto line = search.line_of_waiting(ranks_.at(worst.rank))) slow.waiting = lines_[*line].at;
  std::ranges::sort(others);
  slow.waiting.ranks = std::move(others);
  std::ranges::sort(lags, {}, &Lag::rank);
  std::map<std::optional<CodeSite>, RanksAt> other_lines;
  for (const Lag& lag : lags) {
    const RanksAt& at = lines_[lag.line].at;
    slow.slow.ranks.push_back(lag.rank);
    if (at.site != slow.slow.site)
      other_lines.try_emplace(at.site, at).first->second.ranks.push_back(lag.rank);
  }
  for (auto& [site, at] : other_lines) slow.at_other_lines.push_back(std::move(at));
  return slow;
}

}  // namespace fw
