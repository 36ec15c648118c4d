#include "analysis/code/stall_detector.h"

#include <algorithm>
#include <utility>

#include "analysis/code/stall_judgement.h"

namespace fw {
namespace {

// The parts of `times` that lie in one of `stays`.
std::vector<TimeRange> times_within(const std::vector<TimeRange>& times, const std::vector<Stay>& stays) {
  std::vector<TimeRange> common;
  for (const TimeRange time : times) {
    for (const Stay& stay : stays) {
      if (time.overlap(stay.time) > 0)
        common.push_back({std::max(time.start, stay.time.start), std::min(time.end, stay.time.end)});
    }
  }
  return common;
}

Stay stay_of_gone_rank(const RankStays& rank) {
  Stay stay{.time = {rank.last_seen(), kForever},
            .left_by = kForever,
            .kind = StayKind::kStuck,
            .at = rank.last_place()};
  stay.at.standstill = Standstill::kGone;
  return stay;
}

}  // namespace

void StallDetector::take(const StackProfile& profile) {
  const auto take_all = [&](const StackProfile& all) {
    visit_rank_intervals(all, /*is_from_start=*/false, [&](const RankInterval& interval) {
      training_.learn(all, interval);
      take(all.node, interval);
    });
  };
  if (may_stand_still(profile)) return take_all(training_.added_to(profile));
  take_all(profile);
}

void StallDetector::take(const std::string& node, const RankInterval& interval) {
  Rank& rank = ranks_[interval.rank];
  if (interval.time.end <= rank.stays.last_seen()) return;
  rank.node = node;
  rank.stays.take(interval);
  Millis& seen = last_seen_by_node_.try_emplace(node, interval.time.end).first->second;
  seen = std::max(seen, interval.time.end);
}

std::optional<Millis> StallDetector::last_seen() const {
  std::optional<Millis> latest;
  for (const auto& [node, time] : last_seen_by_node_) latest = std::max(latest, std::optional(time));
  return latest;
}

bool StallDetector::is_gone(const Rank& rank, const Job& job, Millis latest) const {
  // Another node's writes can take a minute to show.
  constexpr Millis kDelayOfStore = 2 * kMinute;
  const Millis missed = rank.stays.last_seen() + 2 * std::max(rank.stays.last_interval(), kSecond);
  const bool may_have_ended = job.has_ended() || job.ended_in_latest_launch > 0;
  return last_seen_by_node_.at(rank.node) > missed || latest > missed + (may_have_ended ? 0 : kDelayOfStore);
}

Millis StallDetector::time_standing_still() const {
  const Millis latest = last_seen().value_or(0);
  std::optional<Millis> shortest;
  for (const auto& [number, rank] : ranks_) {
    if (is_gone(rank, {}, latest)) continue;
    const std::vector<Stay> stays = rank.stays.stays();
    if (stays.empty() || stays.back().time.end < rank.stays.last_seen()) return 0;
    shortest = std::min(shortest.value_or(kForever), stays.back().time.length());
  }
  return shortest.value_or(0);
}

std::vector<StalledRanks> StallDetector::stalls(const Job& job, Millis until,
                                                const Thresholds& limits) const {
  // A server's ranks wait for requests.
  if (ranks_.empty() || job.kind == job_kind::kServing) return {};
  const Millis latest = *last_seen();
  std::map<int, std::vector<Stay>> stays;
  std::vector<TimeRange> times = {{-kForever, latest}};
  for (const auto& [number, rank] : ranks_) {
    std::vector<Stay>& own = stays[number] = rank.stays.stays();
    if (is_gone(rank, job, latest)) own.push_back(stay_of_gone_rank(rank.stays));
    times = times_within(times, own);
    if (times.empty()) return {};
  }

  const bool is_to_end =
      job.state != JobState::kRunning && job.state != JobState::kDetached && until >= job.ending.time;
  const bool has_succeeded = is_to_end && job.state == JobState::kSucceeded;
  std::vector<StalledRanks> found;
  for (const TimeRange time : times) {
    if (!found.empty() && (!found.back().is_over || time.start < found.back().time.end)) continue;
    std::vector<RankInStay> ranks;
    for (const auto& [number, own] : stays) {
      const auto stay =
          std::ranges::find_if(own, [&](const Stay& one) { return one.time.overlap(time) > 0; });
      ranks.push_back({number, &*stay, &ranks_.at(number).stays});
    }
    auto stall = judge_standstill(ranks, time, is_to_end && !has_succeeded, limits);
    if (!stall) continue;
    stall->is_over |= has_succeeded;
    found.push_back(std::move(*stall));
  }
  return found;
}

}  // namespace fw
