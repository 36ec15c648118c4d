#include "analysis/gpu/exclusions.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "core/base/text.h"

namespace fw {
namespace {

std::string_view state_given(const GpuActivity& gpu, bool has_peers = false) {
  return state_name(classify({.activity = gpu, .saw_kernel = true}, has_peers, {}));
}

std::string remaining_given(const GpuActivity& gpu, bool has_peers = false) {
  std::vector<std::string> names;
  for (const GpuState state : exclusions_of(gpu, has_peers, {}).remaining)
    names.emplace_back(state_name(state));
  std::ranges::sort(names);
  return join(names, " ");
}

GpuActivity plain_readings(double utilization, std::optional<double> memory, std::optional<double> power) {
  return {.utilization = utilization, .memory_busy = memory, .power = power, .power_limit = 1};
}

TEST(Physics, MemoryActivityCountsRelativeToUtilization) {
  EXPECT_EQ(state_given(plain_readings(0.75, 0.66, {})), "memory");
  EXPECT_EQ(state_given(plain_readings(1, 0.66, {})), "busy");
  EXPECT_EQ(state_given({.utilization = 0.75, .tensor = 0.05, .dram = 0.42}), "memory");
}

TEST(Physics, NoUnitLimitsAGpuThatIsIdleHalfOfTheTime) {
  EXPECT_EQ(state_given({.utilization = 0.5, .sm = 0.49, .tensor = 0.45}), "starved");
  EXPECT_EQ(state_given({.utilization = 0.6, .sm = 0.59, .dram = 0.52}), "starved");
  EXPECT_EQ(state_given({.utilization = 0.9, .sm = 0.85, .tensor = 0.45}), "compute");
}

TEST(Physics, AGpuAtItsPowerLimitIsNotStarved) {
  EXPECT_EQ(state_given(plain_readings(0.6, 0.2, 0.97)), "compute");
  EXPECT_EQ(state_given(plain_readings(0.6, {}, 0.97)), "busy");
  EXPECT_EQ(remaining_given(plain_readings(0.6, {}, 0.97), true), "compute memory");
  EXPECT_EQ(state_given(plain_readings(0.6, 0.2, 0.6)), "starved");
}

TEST(Physics, GapsAtLittlePowerAreStarvation) {
  EXPECT_EQ(state_given(plain_readings(0.74, {}, 0.33)), "starved");
  EXPECT_EQ(state_given(plain_readings(0.74, {}, 0.55)), "busy");
  EXPECT_EQ(state_given(plain_readings(0.74, 0.52, 0.33)), "memory");
}

TEST(Physics, PowerThatOthersShareSaysNothingOfOneSlice) {
  for (const double power : {0.33, 0.97}) {
    GpuActivity slice = plain_readings(power < 0.5 ? 0.74 : 0.3, {}, power);
    slice.budget.is_shared = true;
    EXPECT_EQ(state_given(slice), power < 0.5 ? "busy" : "starved");
  }
}

TEST(Physics, APowerCapShowsThatTheDefaultLimitIsNotInForce) {
  GpuActivity gpu{.utilization = 1, .memory_busy = 0.3, .power = 250, .budget = {.default_limit = 700}};
  EXPECT_EQ(state_given(gpu), "underfilled");
  gpu.power_throttled = 1;
  EXPECT_EQ(state_given(gpu), "compute");
}

TEST(Physics, TheOneStateThatRemainsIsTaken) {
  EXPECT_EQ(state_given(plain_readings(1, 0.2, 0.8), true), "compute");
  EXPECT_EQ(state_given(plain_readings(1, 0.1, 0.3)), "underfilled");
  EXPECT_EQ(remaining_given(plain_readings(1, 0.1, 0.3), true), "communication underfilled");
  EXPECT_EQ(remaining_given(plain_readings(1, 0, 0.2)), "hung underfilled");
}

TEST(Physics, HeatMakesThrottlingACandidateAndNoMore) {
  GpuActivity gpu = plain_readings(1, 0.1, 0.3);
  gpu.temperature = 90;
  EXPECT_EQ(state_given(gpu), "busy");
  EXPECT_EQ(remaining_given(gpu), "compute throttled");
  gpu.fault_throttled = 0;
  EXPECT_EQ(state_given(gpu), "underfilled");
}

TEST(Physics, AtMostFourStatesRemainWhereUtilizationWasMeasured) {
  std::mt19937 random(20);
  const auto share = [&] { return static_cast<double>(random() % 21) / 20; };
  const auto perhaps = [&](double value) { return random() % 3 == 0 ? std::optional(value) : std::nullopt; };
  int fours = 0;
  for (int round = 0; round < 20000; ++round) {
    const double running = 0.05 + 0.95 * share();
    const GpuActivity gpu{.utilization = running,
                          .sm = perhaps(running * share()),
                          .tensor = perhaps(running * share()),
                          .dram = perhaps(running * share()),
                          .memory_busy = perhaps(running * share()),
                          .power = perhaps(share()),
                          .power_limit = 1,
                          .temperature = perhaps(100 * share())};
    const std::size_t count = exclusions_of(gpu, true, {}).remaining.size();
    ASSERT_LE(count, 4U) << remaining_given(gpu, true) << " in round " << round;
    fours += count == 4 ? 1 : 0;
  }
  EXPECT_GT(fours, 100);
}

}  // namespace
}  // namespace fw
