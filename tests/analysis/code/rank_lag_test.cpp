#include <gtest/gtest.h>

#include <random>

#include "analysis/code/rank_comparison.h"
#include "analysis/code/rank_words.h"
#include "support/made_ranks.h"

namespace fw {
namespace {

using namespace test;
using namespace test::doing;

std::optional<SlowRanks> lag_in(const MadeRanks& made, const JobAssessment& job = {}) {
  RankComparison comparison;
  comparison.take(made.profile(), true);
  return comparison.slow_ranks(job, {});
}

Doings step_with(const Doing& extra) { return {forward() * 3, backward() * 6, extra}; }

// Rank 1 does `extra` in each step, and the others wait for as long.
MadeRanks one_rank_does(const Doing& extra, const Doing& wait = gradients_wait()) {
  return {[=](int rank, int /*second*/) { return step_with(rank == 1 ? extra : wait * extra.weight); }};
}

TEST(SlowRank, IsNamedWithItsLineWhereverTheOthersWait) {
  for (const Doing& wait : {gradients_wait(), all_reduce(), item()}) {
    for (const Doing& extra : {doing::sleep() * 6, python() * 6, loader_wait() * 6}) {
      const auto slow = lag_in(one_rank_does(extra, wait));
      ASSERT_TRUE(slow);
      EXPECT_EQ(slow->slow.ranks, std::vector{1});
      EXPECT_EQ(slow->slow.site->line, extra.frames[1].line);
      EXPECT_EQ(slow->waiting.site->line, wait.frames[1].line);
      EXPECT_NEAR(slow->share, 0.4, 0.05);
    }
  }
  EXPECT_EQ(lag_in(one_rank_does(loader_wait() * 6))->slow.phase, Phase::kData);
}

TEST(SlowRank, MayDoTheSameArithmeticOnMore) {
  const auto slow =
      lag_in({[](int rank, int /*second*/) { return step_with(gradients_wait() * (rank == 0 ? 0.1 : 9)); }});
  ASSERT_TRUE(slow);
  EXPECT_EQ(slow->slow.ranks, std::vector{0});
  EXPECT_EQ(slow->slow.activity, Activity::kModel);
}

TEST(SlowRank, SeveralAreFoundAmongManyRecordings) {
  const MadeRanks made{.at =
                           [](int rank, int /*second*/) {
                             return step_with((rank == 7 || rank == 40 ? doing::sleep()
                                               : rank == 41            ? python()
                                                                       : gradients_wait()) *
                                              (rank == 41 ? 5 : 9));
                           },
                       .seconds = 300,
                       .tick = 10,
                       .samples_per_tick = 20};
  RankComparison comparison;
  for (int rank = 0; rank < 64; ++rank) comparison.take(made.part(rank, rank + 1, 0, made.seconds), true);
  const auto slow = comparison.slow_ranks({}, {});
  ASSERT_TRUE(slow);
  EXPECT_EQ(slow->slow.ranks, (std::vector{7, 40, 41}));
  EXPECT_EQ(slow->waiting.ranks.size(), 61U);
  EXPECT_NE(describe_slow_ranks(*slow).find("ranks 0 to 6, 8 to 39 and 42 to 63, which waited"),
            std::string::npos);
}

TEST(SlowRank, NeedNotBeSlowThroughout) {
  const auto slow = lag_in({[](int rank, int second) {
    return second < 80 ? sound_step() : step_with((rank == 1 ? doing::sleep() : gradients_wait()) * 9);
  }});
  ASSERT_TRUE(slow);
  EXPECT_EQ(slow->slow.site->line, 27);
  EXPECT_NEAR(slow->share, 0.15, 0.04);
}

TEST(SlowRank, IsNotOneThatSavesOrEvaluates) {
  EXPECT_FALSE(lag_in(one_rank_does(save() * 9)));
  EXPECT_FALSE(lag_in(one_rank_does(forward().within("evaluate") * 9, barrier())));
}

TEST(SlowRank, IsNotOneThatPausedOnce) {
  EXPECT_FALSE(lag_in({[](int rank, int second) {
    return second < 40 || second > 90 ? sound_step() : Doings{rank == 1 ? python() : barrier().dormant()};
  }}));
}

TEST(SlowRank, IsNotOneThatNobodyWaitsFor) {
  EXPECT_FALSE(
      lag_in({[](int rank, int /*second*/) { return step_with(doing::sleep() * (rank * 9 + 0.1)); }}));
}

TEST(SlowRank, IsNotAStageOfAPipeline) {
  EXPECT_FALSE(lag_in(one_rank_does(python() * 9, doing::send())));
  JobAssessment job;
  job.workload.logged.model.pipeline_stages = 2;
  EXPECT_FALSE(lag_in(one_rank_does(python() * 9), job));
  job.workload.logged.model.pipeline_stages = 1;
  EXPECT_TRUE(lag_in(one_rank_does(python() * 9, doing::send()), job));
}

TEST(SlowRank, FewSamplesProveNothing) {
  MadeRanks made = one_rank_does(doing::sleep() * 4);
  made.seconds = 12;
  made.samples_per_tick = 1;
  EXPECT_FALSE(lag_in(made));
}

TEST(SlowRank, RanksThatTakeTurnsAtTooFewCoresAreNotBlamed) {
  for (std::uint32_t seed = 1; seed <= 40; ++seed) {
    const int ranks = 2 + static_cast<int>(seed % 3), turn = 1 + static_cast<int>(seed % 5);
    const auto at = [&](int rank, int second) {
      std::minstd_rand random(seed * 7919 + static_cast<std::uint32_t>(second / turn) * 104729);
      random.discard(3);
      return step_with(gradients_wait() * (static_cast<int>(random() % 12) % ranks == rank ? 0.5 : 9));
    };
    EXPECT_FALSE(lag_in({.at = at, .ranks = ranks, .seconds = 60, .seed = seed})) << "seed " << seed;
  }
}

}  // namespace
}  // namespace fw
