#include "analysis/code/stall_judgement.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>

namespace fw {
namespace {

using RanksInStays = std::vector<RankInStay>;

// How many times the longest earlier pause a standstill must be, where nothing else shows that it is a hang.
constexpr Millis kTimesEarlierPause = 5;

bool any_stay(const RanksInStays& ranks, const auto& holds) {
  return std::ranges::any_of(ranks, [&](const RankInStay& one) { return holds(*one.stay); });
}

bool is_at_loader(const Stay& stay) {
  return stay.at.standstill == Standstill::kWorkerStuck || stay.at.standstill == Standstill::kNoBatch;
}

// The largest first; then that at the most usual line.
std::vector<RanksAt> grouped_by_place(const RanksInStays& ranks) {
  struct Group {
    RanksAt at;
    std::int64_t earlier_samples = 0;
  };
  std::map<std::pair<Standstill, std::uint64_t>, Group> by_place;
  for (const auto& [rank, stay, history] : ranks) {
    Group& group =
        by_place.try_emplace({stay->at.standstill, stay->traits.place}, Group{stay->at}).first->second;
    group.at.ranks.push_back(rank);
    group.earlier_samples += stay->samples_here;
  }
  std::vector<Group> groups;
  groups.reserve(by_place.size());
  for (auto& [place, group] : by_place) groups.push_back(std::move(group));
  std::ranges::sort(groups, {}, [](const Group& one) {
    return std::tuple(-std::ssize(one.at.ranks), -one.earlier_samples, one.at.ranks[0]);
  });
  std::vector<RanksAt> places;
  places.reserve(groups.size());
  for (Group& group : groups) places.push_back(std::move(group.at));
  return places;
}

class StandstillJudge {
 public:
  StandstillJudge(const RanksInStays& ranks, TimeRange time, const Thresholds& limits)
      : time_(time), usual_(static_cast<Millis>(limits.stall_seconds * kSecond)) {
    for (const RankInStay& one : ranks) {
      const Stay& stay = *one.stay;
      const bool is_gone = stay.at.standstill == Standstill::kGone;
      // An earlier attempt, or an earlier command, may have had more ranks.
      if (is_gone && stay.time.start < time.start - kMinute) continue;
      all_.push_back(one);
      (is_gone ? gone_ : stay.kind == StayKind::kStuck ? stuck_ : waiting_).push_back(one);
    }
  }

  std::optional<StalledRanks> judge(bool has_failed) const {
    constexpr Millis kShorterAtTheEnd = 4;
    if (!has_shape_of_hang()) return std::nullopt;
    const bool is_over = has_gone_on();
    const auto start = has_failed && !is_over && is_unusual() ? start_if_it_lasted(usual_ / kShorterAtTheEnd)
                                                              : start_if_it_lasted(usual_);
    if (!start) return std::nullopt;
    Millis end = kForever;
    for (const RankInStay& one : held_up()) end = std::min(end, one.stay->time.end);
    StalledRanks stall{.time = {*start, end},
                       .waiting = grouped_by_place(waiting_),
                       .elsewhere = grouped_by_place(stuck_.empty() ? gone_ : stuck_),
                       .is_over = is_over};
    // Where all wait, those that are not with most of the others took another way.
    if (stall.elsewhere.empty() && 2 * stall.waiting[0].ranks.size() >= waiting_.size()) {
      stall.elsewhere.assign(stall.waiting.begin() + 1, stall.waiting.end());
      stall.waiting.resize(1);
    }
    return stall;
  }

 private:
  const RanksInStays& held_up() const { return waiting_.empty() ? stuck_ : waiting_; }

  std::int64_t steps_seen() const {
    std::int64_t most = 0;
    for (const RankInStay& one : all_) most = std::max(most, one.stay->steps_seen);
    return most;
  }

  bool has_shape_of_hang() const {
    constexpr std::int64_t kWellUnderWay = 20;
    if (waiting_.empty()) return any_stay(stuck_, is_at_loader);
    if (!stuck_.empty())
      return steps_seen() >= kWellUnderWay ||
             any_stay(waiting_, [](const Stay& stay) { return stay.kind == StayKind::kWaiting; });
    if (any_stay(waiting_, [](const Stay& stay) { return stay.kind == StayKind::kNativeCall; })) return false;
    // The rank that they wait for may be one that is not seen from here, and may be at work.
    const bool seems_whole = all_.front().rank == 0 && all_.back().rank == std::ssize(all_) - 1;
    return !gone_.empty() || (seems_whole && waiting_.size() > 1);
  }

  bool is_unusual() const {
    return !any_stay(
        all_, [&](const Stay& stay) { return time_.length() < kTimesEarlierPause * stay.longest_here; });
  }

  bool may_take_long(const RankInStay& one) const {
    constexpr std::int64_t kHasTrained = 10;
    const Stay& stay = *one.stay;
    if (stay.kind == StayKind::kWaiting)
      return stuck_.empty() && (stay.may_take_long || (stay.traits.is_joining && gone_.empty()));
    // By custom rank 0 goes first, and the others wait at a barrier.
    const bool goes_first = one.rank == 0 && steps_seen() < kHasTrained &&
                            2 * stay.dormant.length() < stay.time.length() &&
                            any_stay(waiting_, [](const Stay& other) { return other.traits.is_barrier; });
    return stay.at.standstill != Standstill::kGone && (stay.may_take_long || goes_first);
  }

  // A slow rank that sleeps in each step has the same stacks as one that hangs. But a thread that never runs
  // takes no step.
  std::optional<Millis> start_of_dormancy(const RanksInStays& ranks, Millis length) const {
    std::optional<Millis> start;
    for (const RankInStay& one : ranks) {
      const Stay& stay = *one.stay;
      if (stay.dormant.overlap(time_) < length || (waiting_.empty() && !is_at_loader(stay))) continue;
      start = std::min(start.value_or(kForever), std::max(time_.start, stay.dormant.start));
    }
    return start;
  }

  // Threads that spin or poll leave only the past to go by: steps used to be seen, and now none is.
  bool have_steps_stopped() const {
    constexpr std::int64_t kSome = 4, kMany = 20;
    const bool waiters_wake = !any_stay(waiting_, [](const Stay& stay) { return stay.is_spinning; });
    if (!is_unusual() || (!waiting_.empty() && waiters_wake)) return false;
    if (!waiting_.empty()) return steps_seen() >= (stuck_.empty() && gone_.empty() ? kMany : kSome);
    if (any_stay(stuck_, [](const Stay& stay) { return stay.has_idle_worker; })) return steps_seen() >= kSome;
    return steps_seen() >= kMany &&
           any_stay(stuck_, [](const Stay& stay) { return stay.at.standstill == Standstill::kWorkerStuck; });
  }

  std::optional<Millis> start_if_it_lasted(Millis length) const {
    constexpr Millis kTimesForLongWork = 20;
    if (time_.length() < length) return std::nullopt;
    RanksInStays excused = all_;
    std::erase_if(excused, [&](const RankInStay& one) { return !may_take_long(one); });
    if (!excused.empty()) {
      const bool is_alive = any_stay(excused, [&](const Stay& stay) {
        return stay.dormant.overlap(time_) < kTimesForLongWork * usual_;
      });
      return is_alive ? std::nullopt : start_of_dormancy(excused, length);
    }
    if (const auto start = start_of_dormancy(all_, length)) return start;
    return have_steps_stopped() ? std::optional(time_.start) : std::nullopt;
  }

  // A rank that is killed, or that a time-out wakes, also moves for a few seconds.
  bool has_gone_on() const {
    constexpr Millis kSlowExit = 10 * kSecond;
    const Millis time_to_die = std::max(usual_ / 3, kSlowExit);
    const auto has_stepped = [](const RankInStay& one) {
      return one.history->last_step() > one.stay->time.end;
    };
    const auto has_outlived = [&](const RankInStay& one) {
      return one.history->last_seen() > one.stay->left_by + time_to_die;
    };
    const auto is_long_gone_from_it = [&](const RankInStay& one) {
      return one.history->last_seen() > one.stay->left_by + 3 * time_to_die;
    };
    if (std::ranges::any_of(held_up(), has_stepped) || std::ranges::any_of(held_up(), is_long_gone_from_it))
      return true;
    return std::ranges::any_of(held_up(), has_outlived) &&
           (stuck_.empty() || std::ranges::any_of(stuck_, has_outlived));
  }

  TimeRange time_;
  Millis usual_;
  RanksInStays all_, waiting_, stuck_, gone_;
};

}  // namespace

std::optional<StalledRanks> judge_standstill(const std::vector<RankInStay>& ranks, TimeRange time,
                                             bool has_failed, const Thresholds& limits) {
  return StandstillJudge(ranks, time, limits).judge(has_failed);
}

}  // namespace fw
