#include "features/usage/rules/gpu_allocations.h"

#include <gtest/gtest.h>

namespace fw {
namespace {

// Of a job on one GPU that succeeded, and that nothing recorded.
Patterns habits_in_accounting(AllocatedUse run) {
  run.id = "7";
  run.tres = "gres/gpu=1";
  run.gpus = 1;
  run.outcome = JobState::kSucceeded;
  run.time = {kHour, kHour + static_cast<Millis>(run.seconds) * kSecond};
  GpuAllocations allocations{.period = {0, kDay}};
  const auto runs = [&](const auto& visit) {
    visit(std::span(&run, 1));
    return Result<void>();
  };
  EXPECT_TRUE(join_allocations(allocations, {}, runs, Rules()));
  return allocations.all.at(0).patterns;
}

TEST(GpuAllocations, AccountingAloneLeavesAWiderMarginForCores) {
  const auto is_too_many = [](double reserved, double used, double seconds = 3600) {
    return habits_in_accounting({.seconds = seconds, .cpus = reserved, .cpu_seconds = used * seconds}) ==
           pattern_of("too_many_cores");
  };
  EXPECT_TRUE(is_too_many(10, 1.9));
  EXPECT_FALSE(is_too_many(10, 2));
  EXPECT_FALSE(is_too_many(10, 1.9, 899));
  EXPECT_FALSE(is_too_many(10, 0));  // Slurm gathered none.
  EXPECT_TRUE(is_too_many(5, 0.1));
  EXPECT_FALSE(is_too_many(4, 0.1));
}

TEST(GpuAllocations, AccountingAloneLeavesAWiderMarginForTheTimeLimit) {
  EXPECT_EQ(habits_in_accounting({.seconds = 3600, .time_limit = 18001}), pattern_of("time_limit_too_long"));
  EXPECT_EQ(habits_in_accounting({.seconds = 3600, .time_limit = 18000}), Patterns());
}

}  // namespace
}  // namespace fw
