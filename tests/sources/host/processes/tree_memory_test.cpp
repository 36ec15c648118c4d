#include "sources/host/processes/tree_memory.h"

#include <gtest/gtest.h>
#include <unistd.h>

namespace fw {
namespace {

constexpr double kData = 2.5 * kGiB, kSecondsPerWalk = 0.0175;

// A parent and 64 forks that share its data.
class Forks : public testing::Test {
 protected:
  Forks() {
    for (pid_t i = 0; i <= 64; ++i) {
      // The first is a living process, since that is checked after a walk.
      processes_.push_back(
          {.pid = i == 0 ? ::getpid() : -i,
           .stat = {.parent = i == 0 ? 1 : ::getpid(), .start_ticks = 1, .has_execed = i == 0},
           .age = kHour,
           .held = kData,
           .peak_resident = kData});
    }
  }

  MemoryUse measure_after_a_second() {
    std::vector<const Process*> all;
    all.reserve(processes_.size());
    for (const Process& process : processes_) all.push_back(&process);
    return *memory_.measure(all, {now_ += kSecond, kSecond});
  }

  std::vector<Process> processes_;
  Millis now_ = 0;
  int walks_ = 0;
  TreeMemory memory_{{}, PageWalker([this](const Process& process) {
                       ++walks_;
                       return std::pair(std::optional(PageShares{process.pid > 0 ? 0 : 0.1 * kGiB}),
                                        kSecondsPerWalk);
                     })};
};

TEST_F(Forks, ThatOnlyReadNeedNoWalk) {
  for (int second = 0; second < 100; ++second) EXPECT_EQ(measure_after_a_second().held, kData);
  EXPECT_EQ(walks_, 0);
}

TEST_F(Forks, WhatTheyGainCountsAtOnce) {
  measure_after_a_second();
  for (Process& process : processes_) process.held += kGiB / 65;
  EXPECT_NEAR(measure_after_a_second().held, kData + kGiB, 1);
}

TEST_F(Forks, WhatTheyCopyIsKnownOnceTheyAreWalked) {
  measure_after_a_second();
  EXPECT_FALSE(memory_.copied_by_forks());
  for (Process& process : processes_) process.stat.page_faults += 1e6;
  for (int second = 0; second < 1000; ++second) measure_after_a_second();
  EXPECT_NEAR(memory_.copied_by_forks().value_or(0), 64 * 0.1 * kGiB, 0.2 * kGiB);
}

TEST_F(Forks, ThatWriteAreWalkedInTurnAndWithinTheBudgetFromTheFirstSecond) {
  double held = 0;
  for (int second = 1; second <= 1000; ++second) {
    for (Process& process : processes_) process.stat.page_faults += 1e6;
    held = measure_after_a_second().held;
    ASSERT_LE(walks_ * kSecondsPerWalk, cpu_share::kSharedPages * second + 0.003);
  }
  EXPECT_NEAR(held, kData + 64 * 0.1 * kGiB, 1);
}

}  // namespace
}  // namespace fw
