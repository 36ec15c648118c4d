#include "sources/python/stack_tally.h"

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "sources/cpu_budget.h"
#include "sources/python/stack_pace.h"
#include "sources/python/stack_reading.h"
#include "sources/python/task_stat.h"

namespace fw {
namespace {

class Tallying : public testing::Test {
 protected:
  void add(pid_t pid, const char* function, Millis now, ThreadRole role = ThreadRole::kMain,
           Millis since = 0) {
    const CodeFrame frame{.file = "train.py", .function = function, .line = 1};
    const std::vector<const CodeFrame*> frames = {&frame};
    tally_.add({pid}, {.part = {0, role}, .frames = frames}, now, since);
  }

  std::map<std::string, double> take(Millis now) {
    std::map<std::string, double> seconds;
    Losses losses;
    const auto profile = tally_.take(now, {std::exchange(last_, now), now}, losses);
    if (!profile) return seconds;
    for (const StackCount& count : profile->intervals.at(0).counts)
      seconds[profile->frames.at(profile->stacks.at(count.stack).at(0)).function] += count.seconds;
    return seconds;
  }

  StackTally tally_{0};
  Millis last_ = 0;
};

TEST_F(Tallying, TheLastGoodStackDoesNotStandForReadingsThatKeepFailing) {
  ExitWatch exits;
  StackReading reading(tally_, exits);
  PythonRun python(1, nullptr, std::make_shared<JobMember>());
  add(1, "step", 0);
  reading.miss(1, python, 100);
  EXPECT_NEAR(take(200)["step"], 0.2, 1e-9);
  for (Millis now = 300; now <= 900; now += 100) reading.miss(1, python, now);
  EXPECT_NEAR(take(1000)["step"], 0, 1e-9);
  add(1, "load", 1100, ThreadRole::kMain, python.unsampled_since);
  EXPECT_NEAR(take(1200)["load"], 0.2, 1e-9);
}

TEST_F(Tallying, ARateThatChangesBiasesNoShare) {
  for (Millis now = 0; now < 500; now += 5) add(1, "load", now);
  for (Millis now = 500; now < 1000; now += 250) add(1, "step", now);
  auto seconds = take(1000);
  EXPECT_NEAR(seconds["load"], 0.5, 1e-9);
  EXPECT_NEAR(seconds["step"], 0.5, 1e-9);
}

TEST_F(Tallying, EachThreadFillsEachTickHoweverSeldomItIsSampled) {
  std::mt19937 random(7);
  for (pid_t pid = 1; pid <= 5; ++pid) add(pid, "a", 0, ThreadRole::kLoader);
  for (Millis now = 1; now <= 20'000; ++now) {
    if (random() % 300 == 0)
      add(1 + static_cast<pid_t>(random() % 5), random() % 2 ? "a" : "b", now, ThreadRole::kLoader);
    if (now % 1000 != 0) continue;
    auto seconds = take(now);
    ASSERT_NEAR(seconds["a"] + seconds["b"], 5, 1e-9);
  }
}

TEST_F(Tallying, ARanksWorkersStandForThoseNotYetSampled) {
  add(1, "decode", 0, ThreadRole::kLoader);
  for (const pid_t pid : {2, 3}) tally_.await_worker(pid, 0, 0);
  tally_.await_worker(4, 1, 0);
  tally_.end_from({3}, 500);
  EXPECT_NEAR(take(1000)["decode"], 2.5, 1e-9);
  add(2, "decode", 1500, ThreadRole::kLoader);
  EXPECT_NEAR(take(2000)["decode"], 2, 1e-9);
}

TEST_F(Tallying, ProgramsInTurnNeverGiveARankMoreThanWallTime) {
  add(1, "first", 100);
  tally_.end_from({1}, 600);
  add(2, "second", 700, ThreadRole::kMain, 400);
  auto seconds = take(1000);
  EXPECT_NEAR(seconds["first"], 0.6, 1e-9);
  EXPECT_NEAR(seconds["second"], 0.4, 1e-9);
}

TEST_F(Tallying, TimeInWhichTheSamplerWasSuspendedIsAbsent) {
  add(1, "step", 0);
  tally_.expect_round(100);
  tally_.begin_round(9000);
  add(1, "step", 9000, ThreadRole::kMain, 9000);
  tally_.expect_round(10'050);
  EXPECT_NEAR(take(10'000)["step"], 1.1, 1e-9);
}

TEST_F(Tallying, AStuckReadRepeatsNoSample) {
  add(1, "step", 0);
  tally_.begin_round(200);
  EXPECT_NEAR(take(1000)["step"], 0.2, 1e-9);
  EXPECT_TRUE(take(2000).empty());
}

// The share of a core that rounds of this cost take between two ages of a job.
double share_taken(std::size_t processes, double cost, Millis from, Millis until) {
  StackPace pace(0);
  double spent = 0;
  for (double now = 0; now < static_cast<double>(until);) {
    spent += now >= static_cast<double>(from) ? cost : 0;
    now += pace.after_round({.processes = processes, .first_python = 0, .share_of_rest = 0.002}, cost,
                            static_cast<Millis>(now));
  }
  return spent / to_seconds(until - from);
}

TEST(StackPace, KeepsToItsBudgetWhateverARoundCosts) {
  for (const double cost : {1e-4, 1e-3, 1e-2}) {
    EXPECT_NEAR(share_taken(3, cost, 20 * kSecond, 2 * kMinute), cpu_share::kWholeForFew - 0.002, 0.001)
        << cost;
    // It may still be paying for its start.
    const double of_large_job = share_taken(73, cost, kMinute, 2 * kMinute),
                 left = cpu_share::kWholeForMany - 0.002;
    EXPECT_LT(of_large_job, 1.1 * left) << cost;
    EXPECT_GT(of_large_job, left / 3) << cost;
    EXPECT_NEAR(share_taken(3, cost, 20 * kMinute, kHour), cpu_share::kStacksAtLeast, 0.0002) << cost;
  }
}

TEST(TaskStat, TellsAThreadFromAProcessWhateverItsName) {
  const auto text = [](const char* exit_signal) {
    return std::string(
               "12 (a) R (b) D 7 12 12 0 -1 64 0 0 0 0 0 0 0 0 20 0 3 0 900 1 1 1 4096 2 8192 0 0 0 0 0 0 0 "
               "0 0 ") +
           exit_signal + " 1\n";
  };
  const std::string of_process = text("17");
  const TaskStat stat = parse_task_stat(of_process).value();
  EXPECT_EQ(stat.name, "a) R (b");
  EXPECT_EQ(stat.state, 'D');
  EXPECT_EQ(stat.parent, 7);
  EXPECT_EQ(stat.threads, 3);
  EXPECT_EQ(stat.image, (ProgramImage{4096, 8192}));
  EXPECT_TRUE(stat.is_main_thread && !stat.has_execed);
  EXPECT_FALSE(parse_task_stat(text("-1")).value().is_main_thread);
  EXPECT_FALSE(parse_task_stat("12 (a) R 7"));
}

}  // namespace
}  // namespace fw
