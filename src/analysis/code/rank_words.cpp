#include "analysis/code/rank_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"

namespace fw {
namespace {

std::string ranks_as_subject(const std::vector<int>& ranks) { return "R" + describe_ranks(ranks).substr(1); }

// " at train.py:27 in main (time.sleep)", or as much of it as is known.
std::string at_its_line(const RanksAt& at) {
  return (at.site ? " at " + printable(describe_site(*at.site)) : "") +
         (at.calling.empty() ? "" : fmt::format(" ({})", printable(at.calling)));
}

std::string what_stalled_ranks_do(const RanksAt& at, bool is_elsewhere) {
  const bool is_one = at.ranks.size() == 1;
  const char *waits = is_one ? "waits" : "wait", *is = is_one ? "is" : "are";
  const std::string line = at_its_line(at);
  switch (at.standstill) {
    case Standstill::kBlocked: return fmt::format("{} blocked{}", is, line);
    case Standstill::kSpinning: return fmt::format("{} in a small loop{}", is_one ? "spins" : "spin", line);
    case Standstill::kWorkerStuck: return fmt::format("{} for a loader worker that is stuck{}", waits, line);
    case Standstill::kNoBatch: return fmt::format("{} for a batch that no worker is making{}", waits, line);
    case Standstill::kGone: return fmt::format("{} gone{}", is, at.site ? ", last seen" + line : "");
    case Standstill::kWaiting: break;
  }
  if (at.activity == Activity::kCollective)
    return fmt::format("{} in {} collective{}", waits, is_elsewhere ? "a different" : "a", line);
  return fmt::format("{}{}{}{}", waits, at.activity == Activity::kSynchronize ? " for the GPU" : "",
                     is_elsewhere ? " elsewhere," : "", line);
}

void describe_stalled_groups(const std::vector<RanksAt>& groups, bool is_elsewhere,
                             std::vector<std::string>& sentences) {
  constexpr std::size_t kGroupsInFull = 3;
  std::vector<int> rest;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (i < kGroupsInFull) {
      sentences.push_back(fmt::format("{} {}.", ranks_as_subject(groups[i].ranks),
                                      what_stalled_ranks_do(groups[i], is_elsewhere)));
    } else {
      rest.insert(rest.end(), groups[i].ranks.begin(), groups[i].ranks.end());
    }
  }
  if (!rest.empty())
    sentences.push_back(fmt::format("{} {} at other lines.", ranks_as_subject(rest),
                                    rest.size() == 1 ? (is_elsewhere ? "stands still" : "waits")
                                                     : (is_elsewhere ? "stand still" : "wait")));
}

}  // namespace

std::string describe_ranks(std::vector<int> ranks) {
  constexpr std::size_t kRunsInFull = 8, kShortestRun = 4;
  std::ranges::sort(ranks);
  std::vector<std::string> names;
  std::size_t next = 0;
  while (next < ranks.size() && names.size() < kRunsInFull) {
    std::size_t end = next + 1;
    while (end < ranks.size() && ranks[end] - 1 == ranks[end - 1]) ++end;
    const bool is_run = end - next >= kShortestRun;
    names.push_back(is_run ? fmt::format("{} to {}", ranks[next], ranks[end - 1])
                           : std::to_string(ranks[next]));
    next = is_run ? end : next + 1;
  }
  if (next < ranks.size()) names.push_back(fmt::format("{} more", ranks.size() - next));
  if (names.empty()) return "ranks";
  const std::string last = std::move(names.back());
  names.pop_back();
  return fmt::format("rank{} {}{}", ranks.size() == 1 ? "" : "s",
                     names.empty() ? "" : join(names, ", ") + " and ", last);
}

std::vector<int> ranks_at_fault(const StalledRanks& stall) {
  std::vector<int> ranks;
  for (const RanksAt& group : stall.elsewhere)
    ranks.insert(ranks.end(), group.ranks.begin(), group.ranks.end());
  std::ranges::sort(ranks);
  return ranks;
}

std::string describe_stalled_places(const StalledRanks& stall) {
  if (stall.waiting.empty() && ranks_at_fault(stall) == std::vector{0})
    return fmt::format("The main thread {}.",
                       what_stalled_ranks_do(stall.elsewhere[0], /*is_elsewhere=*/false));
  std::vector<std::string> sentences;
  describe_stalled_groups(stall.waiting, /*is_elsewhere=*/false, sentences);
  describe_stalled_groups(stall.elsewhere, /*is_elsewhere=*/true, sentences);
  if (stall.elsewhere.empty() && stall.waiting.size() == 1)
    sentences.emplace_back("Every rank that was sampled is there.");
  return join(sentences, " ");
}

std::string describe_stall(const StalledRanks& stall) {
  return fmt::format("No progress for {}. {}", format_duration(stall.time.length() / kSecond * kSecond),
                     describe_stalled_places(stall));
}

std::string advice_for_stall(const StalledRanks& stall) {
  if (stall.elsewhere.empty())
    return "Suspect the network, a rank that was not sampled, or collectives whose sizes or order differ. "
           "TORCH_DISTRIBUTED_DEBUG=DETAIL checks sizes and order.";
  switch (stall.elsewhere[0].standstill) {
    case Standstill::kBlocked: return "Find what that line waits for, and give the wait a time limit.";
    case Standstill::kSpinning: return "Find why that loop does not end, and give it a time limit.";
    case Standstill::kWorkerStuck:
      return "Find what that line of the worker waits for: a file, a server, or a lock that was held when it "
             "was forked. A DataLoader's timeout turns the hang into an error.";
    case Standstill::kNoBatch:
      return "Look for a worker that died or lost a batch. A DataLoader's timeout turns the hang into an "
             "error.";
    case Standstill::kGone:
      return "Every rank must take as many steps as the others. Read the last output of the one that left, "
             "and look for an early exit, or for shards of unequal length.";
    case Standstill::kWaiting: break;
  }
  return "Every rank must call the same collectives in the same order. Look for a branch that only some "
         "take, "
         "or for shards of unequal length.";
}

std::string describe_slow_ranks(const SlowRanks& slow) {
  std::vector<int> ranks = slow.slow.ranks;
  for (const RanksAt& other : slow.at_other_lines)
    std::erase_if(ranks, [&](int rank) { return std::ranges::binary_search(other.ranks, rank); });
  const bool is_one = ranks.size() == 1;
  std::string text =
      fmt::format("{} spent {}{} of {} time{}{}, against {} in {}, which waited{}.", ranks_as_subject(ranks),
                  is_one ? "" : "up to ", percent(slow.own_share), is_one ? "its" : "their",
                  slow.slow.activity == Activity::kLoaderWait ? " waiting for data"
                  : slow.slow.activity == Activity::kModel    ? " computing"
                                                              : "",
                  at_its_line(slow.slow), percent(slow.usual_share), describe_ranks(slow.waiting.ranks),
                  at_its_line(slow.waiting));
  constexpr std::size_t kLinesInFull = 3;
  for (std::size_t i = 0; i < std::min(kLinesInFull, slow.at_other_lines.size()); ++i)
    text += fmt::format(" {} lagged too{}.", ranks_as_subject(slow.at_other_lines[i].ranks),
                        at_its_line(slow.at_other_lines[i]));
  return text;
}

std::string advice_for_slow_ranks(const SlowRanks& slow) {
  const std::string ranks = describe_ranks(slow.slow.ranks);
  if (slow.slow.phase == Phase::kData || slow.slow.activity == Activity::kLoaderWait)
    return fmt::format("Compare the shards, storage and loader workers of {} with the others'.", ranks);
  constexpr double kAlsoThere = 0.05;
  if (slow.slow.activity == Activity::kModel && slow.usual_share >= kAlsoThere * slow.own_share)
    return fmt::format(
        "The same arithmetic takes longer on {}. Give every rank inputs of the same size, and "
        "as many cores.",
        ranks);
  return fmt::format("Take that line's extra work off {}, do it less often, or move it out of the step.",
                     ranks);
}

}  // namespace fw
