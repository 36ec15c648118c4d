#include <gtest/gtest.h>

#include "analysis/code/rank_comparison.h"
#include "analysis/code/rank_words.h"
#include "support/made_ranks.h"

namespace fw {
namespace {

using namespace test;
using namespace test::doing;

constexpr int kStopsAt = 20;

std::optional<StalledRanks> stall_in(const MadeRanks& made, JobState state = JobState::kRunning) {
  RankComparison comparison;
  comparison.take(made.profile(), true);
  const Millis end = made.seconds * kSecond;
  return comparison.stall({.job = {{}, state, {end}}, .lived = {0, end}}, {});
}

// As a recorder sees it, tick by tick: the second at which a stall is first told.
std::optional<int> told_at(const MadeRanks& made) {
  StallDetector detector;
  for (int second = 0; second < made.seconds; second += made.tick) {
    detector.take(made.part(0, made.ranks, second, second + made.tick));
    if (!detector.stalls({{}, JobState::kRunning}, 0, {}).empty()) return second + made.tick;
  }
  return std::nullopt;
}

// Three ranks train, and then rank 1 does `odd` for `seconds`.
MadeRanks stops(const Doings& odd, const Doing& wait = all_reduce().dormant(), int seconds = 60) {
  return {.at = [=](int rank,
                    int second) { return second < kStopsAt ? sound_step()
                                         : rank == 1       ? odd
                                                           : Doings{wait}; },
          .ranks = 3,
          .seconds = kStopsAt + seconds};
}

MadeRanks then(MadeRanks made, const Doings& after, int seconds) {
  made.at = [before = made, after](int rank, int second) {
    return second < before.seconds ? before.at(rank, second) : after;
  };
  made.seconds += seconds;
  return made;
}

TEST(Stall, SaysWhoWaitsWhereAndWhoIsElsewhere) {
  const auto stall = stall_in(stops({doing::sleep().dormant()}));
  ASSERT_TRUE(stall);
  EXPECT_EQ(describe_stall(*stall),
            "No progress for 1m. Ranks 0 and 2 wait in a collective at job/train.py:22 in main "
            "(all_reduce). Rank 1 is "
            "blocked at job/train.py:27 in main (time.sleep).");
}

TEST(Stall, KnowsEachWayToBeElsewhereAndToWait) {
  const std::vector<std::tuple<Doings, Standstill, int>> cases = {
      {{doing::sleep().dormant()}, Standstill::kBlocked, 27},
      {{doing::sleep()}, Standstill::kBlocked, 27},
      {{python(28) * 3, python(29)}, Standstill::kSpinning, 28},
      {{loader_wait(), worker_sleep().dormant(), worker_idle()}, Standstill::kWorkerStuck, 8},
      {{barrier().dormant()}, Standstill::kWaiting, 23},
      {{}, Standstill::kGone, 21}};
  for (const Doing& wait : {all_reduce().dormant(), gradients_wait().dormant(), item()}) {
    for (const auto& [odd, how, line] : cases) {
      SCOPED_TRACE(testing::Message() << "at " << line << ", the others at " << wait.frames[1].line);
      const auto stall = stall_in(stops(odd, wait));
      ASSERT_TRUE(stall);
      EXPECT_EQ(ranks_at_fault(*stall), std::vector{1});
      EXPECT_EQ(stall->elsewhere[0].standstill, how);
      EXPECT_TRUE(how == Standstill::kGone || stall->elsewhere[0].site->line == line);
      EXPECT_EQ(stall->waiting[0].ranks, (std::vector{0, 2}));
      EXPECT_EQ(told_at(stops(odd, wait)), kStopsAt + 30);
    }
  }
}

TEST(Stall, IsToldWithinFortySecondsOfSlowTicksAndFewSamples) {
  MadeRanks made = stops({python(28), python(29)});
  made.tick = 10;
  made.samples_per_tick = 3;
  EXPECT_EQ(told_at(made), kStopsAt + 30);
}

TEST(Stall, OfTwoRanksTheOneAtTheUnusualCollectiveIsElsewhere) {
  MadeRanks made{[](int rank, int second) {
    return second < kStopsAt ? sound_step() : Doings{(rank == 0 ? barrier() : gradients_wait()).dormant()};
  }};
  EXPECT_EQ(ranks_at_fault(stall_in(made).value()), std::vector{0});
}

TEST(Stall, AllInOneCollectiveBlamesNobodyAndNeedsAllRanks) {
  const MadeRanks made = stops({all_reduce().dormant()});
  EXPECT_TRUE(stall_in(made).value().elsewhere.empty());
  RankComparison other_node;
  other_node.take(made.part(1, 3, 0, made.seconds), true);
  EXPECT_FALSE(other_node.stall({.job = {{}, JobState::kRunning}}, {}));
}

TEST(Stall, LongWorkOnOneRankIsNone) {
  const Doing asleep = doing::sleep().dormant();
  for (const Doings& work :
       std::vector<Doings>{{save()},
                           {asleep.within("save_checkpoint")},
                           {forward().within("evaluate")},
                           {python(1), python(2), python(3), python(4), python(5), python(6)},
                           {python().within("preprocess")},
                           {python().spinning()},
                           {asleep, worker_sleep().spinning()}}) {
    const MadeRanks made = stops(work, barrier().dormant(), 90);
    EXPECT_FALSE(stall_in(made, JobState::kKilled)) << work[0].frames.back().function;
    EXPECT_FALSE(told_at(made)) << work[0].frames.back().function;
  }
}

TEST(Stall, ACheckpointThatDoesNotRunAtAllForTenMinutesIsOne) {
  MadeRanks made = stops({save().dormant()}, barrier().dormant(), 700);
  made.tick = 10;
  EXPECT_EQ(told_at(made), kStopsAt + 600);
}

TEST(Stall, ASlowRankWithTheSameStacksIsNone) {
  EXPECT_FALSE(told_at(stops({doing::sleep()}, all_reduce())));
}

TEST(Stall, AJobThatNearlyAlwaysWaitsForItsGpuIsNone) {
  for (std::uint32_t seed = 1; seed <= 5; ++seed) {
    const auto at = [](int /*rank*/, int /*second*/) { return Doings{item() * 200, forward(), backward()}; };
    EXPECT_FALSE(told_at({.at = at, .seconds = 1800, .tick = 10, .samples_per_tick = 20, .seed = seed}))
        << seed;
  }
}

TEST(Stall, IsOverOnceTheRanksGoOn) {
  const MadeRanks made = stops({doing::sleep().dormant()});
  EXPECT_FALSE(stall_in(then(made, sound_step(), 2), JobState::kFailed));
  EXPECT_FALSE(stall_in(then(made, {all_reduce()}, 15)));
  EXPECT_FALSE(stall_in(made, JobState::kSucceeded));
}

TEST(Stall, IsOverThoughTheSlowRankOnlyMovesToAnotherLineOfItsOwn) {
  MadeRanks made = then(stops({doing::sleep()}, all_reduce().dormant(), 40), {python()}, 60);
  made.tick = 10;
  made.samples_per_tick = 1;
  EXPECT_TRUE(told_at(made));
  EXPECT_FALSE(stall_in(made));
}

TEST(Stall, KeepsItsLineAndEndsWhenTheRankMovesOnLateInAnInterval) {
  Doing next_line = doing::sleep();
  next_line.frames[1].line = 31;
  MadeRanks made = then(stops({doing::sleep()}, all_reduce().dormant(), 40), {next_line}, 60);
  made.at = [rest = made.at, next_line](int rank, int second) {
    return rank == 1 && second == kStopsAt + 39 ? Doings{doing::sleep() * 3, next_line} : rest(rank, second);
  };
  made.samples_per_tick = 100;
  for (const int seconds_after : {15, 60}) {
    StallDetector detector;
    detector.take(made.part(0, made.ranks, 0, kStopsAt + 40 + seconds_after));
    const auto stalls = detector.stalls({{}, JobState::kRunning}, 0, {});
    ASSERT_EQ(stalls.size(), 1U);
    EXPECT_TRUE(stalls[0].is_over);
    EXPECT_EQ(stalls[0].elsewhere.at(0).site->line, 27);
  }
}

TEST(Stall, KeepsItsLineThoughFewSamplesShowThatTheRankMovedOn) {
  Doing line_before = doing::sleep(), next_line = doing::sleep();
  line_before.frames[1].line = 26;
  next_line.frames[1].line = 31;
  MadeRanks made = then(stops({doing::sleep()}, all_reduce().dormant(), 50), {next_line}, 100);
  made.at = [rest = made.at, line_before](int rank, int second) {
    return rank == 1 && second == kStopsAt ? Doings{line_before} : rest(rank, second);
  };
  made.tick = 5;
  made.samples_per_tick = 1;
  StallDetector detector;
  detector.take(made.profile());
  const auto stalls = detector.stalls({{}, JobState::kRunning}, 0, {});
  ASSERT_EQ(stalls.size(), 1U);
  EXPECT_EQ(stalls[0].elsewhere.at(0).site->line, 27);
}

TEST(Stall, AShortOneCountsIfTheJobDiesOfIt) {
  const auto ended_after = [](int seconds) {
    return then(stops({doing::sleep().dormant()}, all_reduce().dormant(), seconds), {python(60)}, 3);
  };
  EXPECT_EQ(ranks_at_fault(stall_in(ended_after(9), JobState::kFailed).value()), std::vector{1});
  EXPECT_FALSE(stall_in(ended_after(9)));
  EXPECT_FALSE(stall_in(ended_after(5), JobState::kFailed));
}

TEST(Stall, AShortOneDoesNotCountAmongOthersLikeIt) {
  const auto at = [](int rank, int second) {
    return second % 12 < 2 ? sound_step() : Doings{(rank == 1 ? doing::sleep() : all_reduce()).dormant()};
  };
  EXPECT_FALSE(stall_in({.at = at, .seconds = 48}, JobState::kKilled));
}

TEST(Stall, OneProcessHangsOnlyOnItsLoader) {
  const auto alone = [](const Doings& doings) {
    return MadeRanks{.at = [=](int /*rank*/, int second) { return second < 3 ? sound_step() : doings; },
                     .ranks = 1};
  };
  EXPECT_FALSE(stall_in(alone({doing::sleep().dormant()}), JobState::kKilled));
  EXPECT_FALSE(stall_in(alone({loader_wait(), worker_sleep(), worker_sleep()})));
  EXPECT_TRUE(stall_in(alone({loader_wait(), worker_sleep(), worker_idle()})));
  EXPECT_EQ(describe_stalled_places(stall_in(alone({loader_wait(), worker_sleep().dormant()})).value()),
            "The main thread waits for a loader worker that is stuck at job/train.py:8 in __getitem__ "
            "(time.sleep).");
}

TEST(Stall, ANodeWhoseWritesAreLateHasNotGone) {
  const MadeRanks made = stops({save()}, barrier().dormant());
  StackProfile late = made.part(1, 2, 0, kStopsAt);
  late.node = "b";
  RankComparison comparison;
  for (const StackProfile& profile : {made.part(0, 1, 0, made.seconds), late}) comparison.take(profile, true);
  EXPECT_FALSE(comparison.stall({.job = {{}, JobState::kRunning}}, {}));
}

}  // namespace
}  // namespace fw
